#include "native/gil.h"

#include <unistd.h>

namespace tg::python {
namespace {

// At exit, Python ends a daemon thread that asks for the lock by unwinding its stack, which would
// abort in the library's frames. Such a thread sleeps instead, until the process is gone.
[[gnu::noinline]] void or_sleep(const std::function<void()>& action) {
  struct Unwinding {
    ~Unwinding() {
      if (returned) return;
      for (;;) pause();
    }
    bool returned = false;
  } unwinding;
  action();
  unwinding.returned = true;
}

}  // namespace

WithoutGil::~WithoutGil() {
  or_sleep([this] { PyEval_RestoreThread(thread_); });
}

void with_gil(const std::function<void()>& action) {
  or_sleep([&] {
    const PyGILState_STATE state = PyGILState_Ensure();
    action();
    PyGILState_Release(state);
  });
}

}  // namespace tg::python
