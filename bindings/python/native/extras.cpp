#include "native/extras.h"

#include <utility>

#include "native/arguments.h"
#include "native/capsules.h"
#include "native/gil.h"
#include "native/shortcut.h"

namespace tg::python {
namespace {

PyObject* sizes_of(PyObject* /*module*/, PyObject* object) {
  Held held;
  if (!held.take(object)) return nullptr;
  auto* x = static_cast<tg_tensor*>(held.get());
  const int ndim = tg_ndim(x);
  if (ndim < 0) return PyErr_Format(PyExc_TypeError, "the object holds no tensor");
  Reference sizes(PyTuple_New(ndim));
  for (int axis = 0; sizes && axis < ndim; ++axis) {
    PyObject* size = PyLong_FromLongLong(tg_dim(x, axis));
    if (size == nullptr) return nullptr;
    PyTuple_SET_ITEM(sizes.get(), axis, size);
  }
  return sizes.release();
}

PyObject* bytes_of(PyObject* /*module*/, PyObject* object) {
  Held held;
  if (!held.take(object)) return nullptr;
  auto* blob = static_cast<tg_blob*>(held.get());
  const auto* data = static_cast<const char*>(tg_blob_data(blob));
  if (data == nullptr) return PyErr_Format(PyExc_TypeError, "the object holds no blob");
  return PyBytes_FromStringAndSize(data, static_cast<Py_ssize_t>(tg_blob_size(blob)));
}

PyObject* wrap(PyObject* /*module*/, PyObject* arguments) {
  Held device;
  int dtype = 0;
  PyObject* sizes = nullptr;
  PyObject* address = nullptr;
  Numbers<int64_t> shape;
  if (PyArg_ParseTuple(arguments, "O&iOO", to_held, &device, &dtype, &sizes, &address) == 0 ||
      !shape.take(sizes)) {
    return nullptr;
  }
  void* data = PyLong_AsVoidPtr(address);
  if (PyErr_Occurred() != nullptr) return nullptr;
  return tensor_for(tg_wrap(static_cast<tg_device*>(device.get()), static_cast<tg_dtype>(dtype),
                            shape.data(), nullptr, shape.size(), data, nullptr, nullptr, nullptr));
}

// The function comes with each call. Held by the JIT it would be hidden from the garbage collector,
// and so would keep alive any object that refers to its own JIT.
thread_local PyObject* present_function = nullptr;

tg_error* call_function(void* /*user*/, tg_dict* inputs, tg_dict* outputs) {
  PyObject* function = present_function;
  if (function == nullptr) return tg_error_new(TG_ERR_JIT, "call this JIT through call_jit");
  bool returned = false;
  with_gil([&] {
    const Reference given(object_for(tg_retain(inputs)));
    const Reference wanted(given ? object_for(tg_retain(outputs)) : nullptr);
    returned = wanted && Reference(PyObject_CallFunctionObjArgs(function, given.get(), wanted.get(),
                                                                nullptr));
    // The function keeps its exception for its caller; none may stay set while the library goes on.
    PyErr_Clear();
  });
  return returned ? nullptr : tg_error_new(TG_ERR_CANCELLED, "the function raised an exception");
}

PyObject* new_jit(PyObject* /*module*/, PyObject* arguments) {
  Held context;
  const char* options = nullptr;
  if (PyArg_ParseTuple(arguments, "O&z", to_held, &context, &options) == 0) return nullptr;
  return object_for(tg_jit_new_dict(static_cast<tg_context*>(context.get()), call_function, nullptr,
                                    nullptr, options));
}

PyObject* call_jit(PyObject* /*module*/, PyObject* arguments) {
  Held jit;
  Held inputs;
  PyObject* function = nullptr;
  if (PyArg_ParseTuple(arguments, "O&O&O", to_held, &jit, to_held, &inputs, &function) == 0) {
    return nullptr;
  }
  tg_dict* outputs = nullptr;
  {
    const WithoutGil released;
    PyObject* outer = std::exchange(present_function, function);
    outputs = tg_jit_call_dict(static_cast<tg_jit*>(jit.get()), static_cast<tg_dict*>(inputs.get()),
                               nullptr);
    present_function = outer;
  }
  return object_for(outputs);
}

}  // namespace

bool add_extras(PyObject* module) {
  static PyMethodDef functions[] = {
      {"sizes_of", sizes_of, METH_O, "tg_dim of each axis."},
      {"bytes_of", bytes_of, METH_O, "A copy of a blob's bytes."},
      {"wrap", wrap, METH_VARARGS, "tg_wrap of a device, a dtype, a shape and an address."},
      {"to_capsule", to_capsule, METH_VARARGS, "tg_to_dlpack, as a capsule."},
      {"from_capsule", from_capsule, METH_VARARGS, "tg_from_dlpack of a device and a capsule."},
      {"new_jit", new_jit, METH_VARARGS, "tg_jit_new_dict of a context and options."},
      {"call_jit", call_jit, METH_VARARGS, "tg_jit_call_dict of a JIT, inputs and its function."},
      {}};
  return PyModule_AddFunctions(module, functions) == 0 && add_shortcut(module);
}

}  // namespace tg::python
