#include "device/gpu/process.h"

#include "base/error.h"

namespace tg {

void LoadingProcess::require_this(const char* driver) const {
  if (is_this()) return;
  fail(Code::Device, driver, " can't be used in a process that was forked after it was loaded");
}

}  // namespace tg
