// LLVM's passes, from fresh IR to an object file.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <string>

#include "device/llvm/plugin.h"

namespace tg::plugin {

void optimize(llvm::Module& module, llvm::TargetMachine& machine);

// A listing, or for Output::Image the object file that is to be linked.
std::string emit(llvm::Module& module, llvm::TargetMachine& machine, Output output);

}  // namespace tg::plugin
