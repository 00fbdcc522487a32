#include "native/extras.h"

#include <utility>

#include "native/arguments.h"
#include "native/capsules.h"
#include "native/gil.h"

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

bool yields(PyObject* holder, PyObject* expected) {
  const Reference items(PyObject_GetIter(holder));
  for (Py_ssize_t i = 0; items; ++i) {
    const Reference item(PyIter_Next(items.get()));
    if (i == PyTuple_GET_SIZE(expected)) return !item;
    if (item.get() != PyTuple_GET_ITEM(expected, i)) break;
  }
  return false;
}

// See Watch in engine/_survey.py.
bool still_holds(PyObject* watch) {
  if (!PyTuple_Check(watch) || PyTuple_GET_SIZE(watch) != 3) return false;
  PyObject* holder = PyTuple_GET_ITEM(watch, 0);
  PyObject* name = PyTuple_GET_ITEM(watch, 1);
  PyObject* expected = PyTuple_GET_ITEM(watch, 2);
  if (name == Py_None) return PyTuple_Check(expected) && yields(holder, expected);
  if (!PyDict_Check(holder)) return Reference(PyObject_GetAttr(holder, name)).get() == expected;
  PyObject* entry = PyDict_GetItemWithError(holder, name);
  return (entry != nullptr ? entry : Py_None) == expected;
}

PyObject* unchanged(PyObject* /*module*/, PyObject* watches) {
  bool holds = PyTuple_Check(watches);
  for (Py_ssize_t i = 0; holds && i < PyTuple_GET_SIZE(watches); ++i) {
    holds = still_holds(PyTuple_GET_ITEM(watches, i)) && PyErr_Occurred() == nullptr;
  }
  PyErr_Clear();  // what can no longer be read has changed
  return PyBool_FromLong(holds ? 1 : 0);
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
      {"unchanged", unchanged, METH_O, "Whether each of a tuple of watches still holds."},
      {"new_jit", new_jit, METH_VARARGS, "tg_jit_new_dict of a context and options."},
      {"call_jit", call_jit, METH_VARARGS, "tg_jit_call_dict of a JIT, inputs and its function."},
      {}};
  return PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace tg::python
