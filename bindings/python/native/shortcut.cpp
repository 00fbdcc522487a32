#include "native/shortcut.h"

#include <algorithm>
#include <span>

#include "native/handle.h"

namespace tg::python {
namespace {

// Of a list or a tuple.
std::span<PyObject*> items_of(PyObject* sequence) {
  return {PySequence_Fast_ITEMS(sequence), static_cast<size_t>(PySequence_Fast_GET_SIZE(sequence))};
}

bool has_entries(PyObject* dict, std::span<PyObject*> expected) {
  if (2 * PyDict_GET_SIZE(dict) != std::ssize(expected)) return false;
  Py_ssize_t place = 0;
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (size_t i = 0; i < expected.size(); i += 2) {
    PyDict_Next(dict, &place, &key, &value);
    if (key != expected[i] || value != expected[i + 1]) return false;
  }
  return true;
}

bool has_items(PyObject* holder, std::span<PyObject*> expected) {
  if (PyDict_CheckExact(holder)) return has_entries(holder, expected);
  if (PyList_CheckExact(holder)) return std::ranges::equal(items_of(holder), expected);
  const Reference items(PyObject_GetIter(holder));
  const auto comes_next = [&](PyObject* item) {
    return Reference(PyIter_Next(items.get())).get() == item;
  };
  return items && std::ranges::all_of(expected, comes_next) && comes_next(nullptr);
}

// See Watch in engine/_survey.py.
bool still_holds(PyObject* watch) {
  if (!PyTuple_Check(watch) || PyTuple_GET_SIZE(watch) != 3) return false;
  PyObject* holder = PyTuple_GET_ITEM(watch, 0);
  PyObject* name = PyTuple_GET_ITEM(watch, 1);
  PyObject* expected = PyTuple_GET_ITEM(watch, 2);
  if (name == Py_None) return PyTuple_Check(expected) && has_items(holder, items_of(expected));
  if (!PyDict_Check(holder)) return Reference(PyObject_GetAttr(holder, name)).get() == expected;
  PyObject* entry = PyDict_GetItemWithError(holder, name);
  return (entry != nullptr ? entry : Py_None) == expected;
}

PyObject* unchanged(PyObject* /*module*/, PyObject* watches) {
  const auto holds = [](PyObject* watch) {
    return still_holds(watch) && PyErr_Occurred() == nullptr;
  };
  if (PyTuple_Check(watches) && std::ranges::all_of(items_of(watches), holds)) Py_RETURN_TRUE;
  PyErr_Clear();  // what can no longer be read has changed
  Py_RETURN_FALSE;
}

PyObject* are_tensors(PyObject* /*module*/, PyObject* values) {
  if (PyTuple_Check(values) && std::ranges::all_of(items_of(values), is_tensor)) Py_RETURN_TRUE;
  Py_RETURN_FALSE;
}

}  // namespace

bool add_shortcut(PyObject* module) {
  static PyMethodDef functions[] = {
      {"unchanged", unchanged, METH_O, "Whether each of a tuple of watches still holds."},
      {"are_tensors", are_tensors, METH_O, "Whether a tuple's items are all of class Tensor."},
      {}};
  return PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace tg::python
