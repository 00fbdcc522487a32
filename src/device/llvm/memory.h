// Loads, stores and prefetches as LLVM IR.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include "device/llvm/check.h"

namespace tg::plugin {

// The operands of a Load, as loop_tree.h describes them.
struct Access {
  ValueType type;
  llvm::Value* buffer;
  llvm::Value* index;
  llvm::Value* stride;  // or null
  llvm::Value* mask;    // or null
};

// These may leave the builder in a new block.
llvm::Value* emit_load(llvm::IRBuilder<>& builder, const Access& access);
void emit_store(llvm::IRBuilder<>& builder, const Access& access, llvm::Value* value,
                const llvm::TargetMachine& machine);
void emit_prefetch(llvm::IRBuilder<>& builder, const Access& access);

}  // namespace tg::plugin
