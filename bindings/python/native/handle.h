// The Python objects that own handles. As in Python's own API, null or false means that an
// exception has been set.
#pragma once

#include <Python.h>
#include <tg.h>

#include <memory>

namespace tg::python {

struct Decref {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Reference = std::unique_ptr<PyObject, Decref>;

// Adds the class Handle, and the functions through which the package names its own classes.
bool add_handle_type(PyObject* module);

// These take the handle over, and raise the error if it holds one. NULL becomes None.
PyObject* object_for(void* handle);
PyObject* tensor_for(tg_tensor* handle);

// Of that very class, not of one derived from it.
bool is_tensor(PyObject* object);

// Takes the error over and raises it, unless it is NULL.
bool succeeded(tg_error* error);

// A reference of its own to an object's handle, which another thread may replace during a call.
class Held {
 public:
  // None gives NULL.
  bool take(PyObject* object);
  void* get() const { return handle_.get(); }

 private:
  struct Release {
    void operator()(void* handle) const { tg_release(handle); }
  };
  std::unique_ptr<void, Release> handle_;
};

// Held::take, for "O&" in PyArg_ParseTuple.
inline int to_held(PyObject* object, void* held) {
  return static_cast<Held*>(held)->take(object) ? 1 : 0;
}

}  // namespace tg::python
