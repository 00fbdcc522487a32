// DLPack's capsules, of DLPack 1 and of the versions before it.
#pragma once

#include <Python.h>

namespace tg::python {

// From a tensor, and whether the consumer knows DLPack 1.
PyObject* to_capsule(PyObject* module, PyObject* arguments);
// From a device and a capsule.
PyObject* from_capsule(PyObject* module, PyObject* arguments);

}  // namespace tg::python
