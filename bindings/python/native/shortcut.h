// The parts of libtg.engine._shortcut that would cost more in Python than a small replay does.
#pragma once

#include <Python.h>

namespace tg::python {

bool add_shortcut(PyObject* module);

}  // namespace tg::python
