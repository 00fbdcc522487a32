// The functions that SWIG can't generate, since they pass callbacks or lend memory.
#pragma once

#include <Python.h>

namespace tg::python {

bool add_extras(PyObject* module);

}  // namespace tg::python
