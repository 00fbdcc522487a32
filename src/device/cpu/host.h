// Describes the processor that this process runs on, without LLVM.
#pragma once

#include "schedule/target.h"

namespace tg {

Target host_target();

}  // namespace tg
