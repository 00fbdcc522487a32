// A kernel's code as text, in the forms that tg_program_code offers.
#pragma once

#include <string>

#include "runtime/routine.h"

namespace tg {

// For the kernel's own device, if `target` is null.
std::string code_of(const ProgramView& program, const Target* target, const char* options);

}  // namespace tg
