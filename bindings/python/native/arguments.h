// Python's values as the arguments of tg.h. Each class keeps what it took alive for one call.
#pragma once

#include <vector>

#include "native/handle.h"

namespace tg::python {

bool convert(PyObject* object, bool& value);
bool convert(PyObject* object, int& value);
bool convert(PyObject* object, int64_t& value);
bool convert(PyObject* object, uint64_t& value);
bool convert(PyObject* object, double& value);

// SWIG spells the 64-bit types in these ways.
bool convert(PyObject* object, long long& value);
bool convert(PyObject* object, unsigned long long& value);

// A str, bytes, or None for NULL.
class Text {
 public:
  bool take(PyObject* object);
  const char* get() const { return text_; }

 private:
  char* text_ = nullptr;
  Reference bytes_;
};

// An iterable of numbers, or None for NULL.
template <class Number>
class Numbers {
 public:
  bool take(PyObject* object);
  Number* data() { return numbers_.empty() ? nullptr : numbers_.data(); }
  size_t size() const { return numbers_.empty() ? 0 : numbers_.size() - 1; }

 private:
  std::vector<Number> numbers_;  // with one to spare, so that an empty list is not NULL
};

// An iterable of handles.
template <class C>
class Handles {
 public:
  bool take(PyObject* object);
  C** data() { return handles_.data(); }
  size_t size() const { return handles_.size(); }

 private:
  std::vector<Held> held_;
  std::vector<C*> handles_;
};

// An object with the buffer protocol.
class Bytes {
 public:
  Bytes() = default;
  ~Bytes() { PyBuffer_Release(&view_); }
  Bytes(const Bytes&) = delete;
  Bytes& operator=(const Bytes&) = delete;

  bool take(PyObject* object, int flags) { return PyObject_GetBuffer(object, &view_, flags) == 0; }
  void* data() const { return view_.buf; }
  size_t size() const { return view_.len; }

 private:
  Py_buffer view_ = {};
};

// An array for the library to fill with tensors.
class Results {
 public:
  Results() = default;
  ~Results();
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;

  tg_tensor** reserve(size_t count);
  PyObject* list();

 private:
  std::vector<tg_tensor*> tensors_;
};

// A function's results so far, with one more: first None, then that result, then a tuple. Takes
// both references over.
PyObject* joined(PyObject* results, PyObject* next);

}  // namespace tg::python
