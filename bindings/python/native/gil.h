// Giving up and taking Python's global lock.
#pragma once

#include <Python.h>

#include <functional>

namespace tg::python {

// Other threads run for as long as this lives.
class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  ~WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  PyThreadState* thread_;
};

// For a callback from the library.
void with_gil(const std::function<void()>& action);

}  // namespace tg::python
