#include "native/arguments.h"

#include <new>
#include <utility>

namespace tg::python {
namespace {

template <class Integer, class Wide>
bool convert_integer(PyObject* object, Integer& value, Wide (*read)(PyObject*)) {
  const Reference integer(PyNumber_Index(object));
  if (!integer) return false;
  const Wide wide = read(integer.get());
  if (PyErr_Occurred() == nullptr && std::in_range<Integer>(wide)) {
    value = static_cast<Integer>(wide);
    return true;
  }
  PyErr_Clear();
  return succeeded(tg_error_new(TG_ERR_ARGUMENT, "an integer argument is out of range"));
}

template <class Item>
bool resize(std::vector<Item>& items, size_t count) {
  try {
    items.resize(count);
    return true;
  } catch (const std::exception&) {
    PyErr_NoMemory();
    return false;
  }
}

}  // namespace

bool convert(PyObject* object, bool& value) {
  const int truth = PyObject_IsTrue(object);
  value = truth > 0;
  return truth >= 0;
}

bool convert(PyObject* object, int& value) {
  return convert_integer(object, value, PyLong_AsLongLong);
}

bool convert(PyObject* object, int64_t& value) {
  return convert_integer(object, value, PyLong_AsLongLong);
}

bool convert(PyObject* object, uint64_t& value) {
  return convert_integer(object, value, PyLong_AsUnsignedLongLong);
}

bool convert(PyObject* object, long long& value) {
  return convert_integer(object, value, PyLong_AsLongLong);
}

bool convert(PyObject* object, unsigned long long& value) {
  return convert_integer(object, value, PyLong_AsUnsignedLongLong);
}

bool convert(PyObject* object, double& value) {
  value = PyFloat_AsDouble(object);
  return value != -1 || PyErr_Occurred() == nullptr;
}

bool Text::take(PyObject* object) {
  if (object == Py_None) return true;
  bytes_.reset(PyUnicode_Check(object) ? PyUnicode_AsUTF8String(object) : Py_NewRef(object));
  // With no place for the length, this refuses a zero byte inside.
  return bytes_ && PyBytes_AsStringAndSize(bytes_.get(), &text_, nullptr) == 0;
}

template <class Number>
bool Numbers<Number>::take(PyObject* object) {
  if (object == Py_None) return true;
  const Reference items(PySequence_Tuple(object));
  if (!items || !resize(numbers_, PyTuple_GET_SIZE(items.get()) + 1)) return false;
  for (size_t i = 0; i < size(); ++i) {
    if (!convert(PyTuple_GET_ITEM(items.get(), i), numbers_[i])) return false;
  }
  return true;
}

template <class C>
bool Handles<C>::take(PyObject* object) {
  const Reference items(PySequence_Tuple(object));
  if (!items) return false;
  const size_t count = PyTuple_GET_SIZE(items.get());
  if (!resize(held_, count) || !resize(handles_, count)) return false;
  for (size_t i = 0; i < count; ++i) {
    if (!held_[i].take(PyTuple_GET_ITEM(items.get(), i))) return false;
    handles_[i] = static_cast<C*>(held_[i].get());
  }
  return true;
}

template class Numbers<int64_t>;
template class Numbers<double>;
template class Handles<tg_tensor>;
template class Handles<tg_optimizer>;

Results::~Results() {
  for (tg_tensor* tensor : tensors_) tg_release(tensor);
}

tg_tensor** Results::reserve(size_t count) {
  constexpr size_t most_results = size_t{1} << 24;  // as the library has it
  if (count > most_results) {
    succeeded(tg_error_new(TG_ERR_ARGUMENT, "the number of results is past 2^24"));
    return nullptr;
  }
  // One to spare, so that an empty array is not NULL.
  return resize(tensors_, count + 1) ? tensors_.data() : nullptr;
}

PyObject* Results::list() {
  const Py_ssize_t count = std::ssize(tensors_) - 1;
  Reference items(PyList_New(count));
  for (Py_ssize_t i = 0; items && i < count; ++i) {
    PyObject* tensor = tensor_for(std::exchange(tensors_[i], nullptr));
    if (tensor == nullptr) return nullptr;
    PyList_SET_ITEM(items.get(), i, tensor);
  }
  return items.release();
}

PyObject* joined(PyObject* results, PyObject* next) {
  const Reference earlier(results);
  Reference last(next);
  if (!last || results == Py_None) return last.release();
  if (!PyTuple_Check(results)) return PyTuple_Pack(2, results, next);
  const Reference tail(PyTuple_Pack(1, next));
  return tail ? PySequence_Concat(results, tail.get()) : nullptr;
}

}  // namespace tg::python
