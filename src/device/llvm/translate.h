// A loop tree as LLVM IR.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <memory>
#include <span>

#include "device/llvm/check.h"

namespace tg::plugin {

// A verified module with one KernelFunction. `types` is what `check` gave for the kernel.
std::unique_ptr<llvm::Module> translate(std::span<const Instruction> kernel,
                                        std::span<const ValueType> types,
                                        llvm::LLVMContext& context,
                                        const llvm::TargetMachine& machine);

}  // namespace tg::plugin
