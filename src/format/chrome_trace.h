// A profile in the Trace Event Format, which Perfetto and chrome://tracing open.
#pragma once

#include "runtime/execution/profile.h"

namespace tg {

std::string chrome_trace(const Timeline& timeline);

}  // namespace tg
