#include "native/handle.h"

#include <cstring>
#include <utility>

namespace tg::python {
namespace {

struct Handle {
  PyObject base;
  void* handle;
  uint64_t serial;  // unlike an address, never used again
};

// All guarded by the GIL.
PyTypeObject* handle_type = nullptr;
PyTypeObject* tensor_type = nullptr;
PyObject* make_error = nullptr;
uint64_t last_serial = 0;

Handle& as_handle(PyObject* object) { return *reinterpret_cast<Handle*>(object); }

void set_handle(PyObject* object, void* handle) {
  as_handle(object).serial = ++last_serial;
  tg_release(std::exchange(as_handle(object).handle, handle));
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  tg_release(as_handle(self).handle);
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* hold(PyObject* self, PyObject* other) {
  Held held;
  if (!held.take(other)) return nullptr;
  set_handle(self, tg_retain(held.get()));
  Py_RETURN_NONE;
}

PyObject* serial_of(PyObject* self, void* /*closure*/) {
  return PyLong_FromUnsignedLongLong(as_handle(self).serial);
}

PyObject* set_tensor_class(PyObject* /*module*/, PyObject* type) {
  if (!PyType_Check(type) ||
      PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(type), handle_type) == 0) {
    return PyErr_Format(PyExc_TypeError, "the class of tensors must derive from Handle");
  }
  tensor_type = reinterpret_cast<PyTypeObject*>(Py_NewRef(type));
  Py_RETURN_NONE;
}

PyObject* set_error_maker(PyObject* /*module*/, PyObject* function) {
  make_error = Py_NewRef(function);
  Py_RETURN_NONE;
}

PyObject* adopt(void* handle, PyTypeObject* type) {
  if (handle == nullptr) Py_RETURN_NONE;
  PyObject* object = succeeded(tg_check(handle)) ? type->tp_alloc(type, 0) : nullptr;
  if (object != nullptr) {
    set_handle(object, handle);
  } else {
    tg_release(handle);
  }
  return object;
}

}  // namespace

bool add_handle_type(PyObject* module) {
  static PyMethodDef methods[] = {{"_hold", hold, METH_O, "Shares another object's handle."}, {}};
  static PyGetSetDef properties[] = {
      {"_serial", serial_of, nullptr, "A number that changes with the handle.", nullptr}, {}};
  static PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                                {Py_tp_methods, methods},
                                {Py_tp_getset, properties},
                                {}};
  static PyType_Spec specification = {"libtg._native.Handle", sizeof(Handle), 0,
                                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  static PyMethodDef functions[] = {
      {"set_tensor_class", set_tensor_class, METH_O, "Names the class that tensors get."},
      {"set_error_maker", set_error_maker, METH_O,
       "Names the function from a code and a message to an exception."},
      {}};
  handle_type = tensor_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&specification));
  return handle_type != nullptr && PyModule_AddType(module, handle_type) == 0 &&
         PyModule_AddFunctions(module, functions) == 0;
}

PyObject* object_for(void* handle) {
  const bool tensor = handle != nullptr && std::strcmp(tg_kind_of(handle), "tensor") == 0;
  return adopt(handle, tensor ? tensor_type : handle_type);
}

PyObject* tensor_for(tg_tensor* handle) { return adopt(handle, tensor_type); }

bool is_tensor(PyObject* object) { return Py_IS_TYPE(object, tensor_type); }

bool succeeded(tg_error* error) {
  if (error == nullptr) return true;
  // As bytes, since a message may quote a path or a name that is not UTF-8.
  const Reference exception(
      PyObject_CallFunction(make_error, "iy", tg_error_code(error), tg_error_message(error)));
  tg_release(error);
  if (exception) PyErr_SetObject(PyExceptionInstance_Class(exception.get()), exception.get());
  return false;
}

bool Held::take(PyObject* object) {
  if (object == Py_None) return true;
  if (!PyObject_TypeCheck(object, handle_type)) {
    PyErr_Format(PyExc_TypeError, "expected a libtg Tensor, not %s", Py_TYPE(object)->tp_name);
    return false;
  }
  handle_.reset(tg_retain(as_handle(object).handle));
  return true;
}

}  // namespace tg::python
