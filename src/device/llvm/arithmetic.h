// The elementwise operations of ir/op.h as LLVM IR, for scalars and vectors alike.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include "device/llvm/check.h"

namespace tg::plugin {

// The type of a value in registers, where a Bool is one bit.
llvm::Type* llvm_type(llvm::LLVMContext& context, ValueType type);

// 1 for a scalar.
int32_t lanes_of(const llvm::Value* value);

// No instruction carries a flag that would let LLVM assume anything about its operands.
class Arithmetic {
 public:
  Arithmetic(llvm::IRBuilder<>& builder, const llvm::TargetMachine& machine);

  llvm::Constant* constant(ValueType type, int64_t bits);
  // 0, 1, 2, ...
  llvm::Constant* lane_numbers(ValueType type);
  // Cast or Bitcast.
  llvm::Value* convert(Op op, DType from, DType to, llvm::Value* x);
  // Any other operation, on operands of `dtype`. Those that it does not take are null.
  llvm::Value* compute(Op op, DType dtype, llvm::Value* a, llvm::Value* b,
                       llvm::Value* c = nullptr);
  // Reduces the lanes by joining the upper half to the lower until one is left.
  llvm::Value* combine(Op op, DType dtype, llvm::Value* x);

 private:
  llvm::Value* compute_float(Op op, llvm::Value* a, llvm::Value* b, llvm::Value* c);
  llvm::Value* compute_integer(Op op, DType dtype, llvm::Value* a, llvm::Value* b, llvm::Value* c);
  llvm::Value* float_extreme(llvm::CmpInst::Predicate beats, llvm::Value* a, llvm::Value* b);
  llvm::Value* floor(llvm::Value* x);
  llvm::Value* saturate(llvm::Value* x, DType to);

  llvm::IRBuilder<>& builder_;
  bool has_floor_;  // as one instruction; otherwise LLVM would call the C library
};

}  // namespace tg::plugin
