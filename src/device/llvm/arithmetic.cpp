#include "device/llvm/arithmetic.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/MC/MCSubtargetInfo.h>

#include <bit>
#include <cmath>

#include "base/error.h"

namespace tg::plugin {

using llvm::CmpInst;
using llvm::ConstantFP;
using llvm::ConstantInt;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

llvm::Type* llvm_type(llvm::LLVMContext& context, ValueType type) {
  llvm::Type* element =
      llvm::Type::getIntNTy(context, type.dtype == DType::Bool ? 1 : 8 * size_of(type.dtype));
  if (type.dtype == DType::Float16) element = llvm::Type::getHalfTy(context);
  if (type.dtype == DType::Float32) element = llvm::Type::getFloatTy(context);
  if (type.dtype == DType::Float64) element = llvm::Type::getDoubleTy(context);
  return type.lanes == 1 ? element : llvm::FixedVectorType::get(element, type.lanes);
}

int32_t lanes_of(const Value* value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector != nullptr ? static_cast<int32_t>(vector->getNumElements()) : 1;
}

Arithmetic::Arithmetic(llvm::IRBuilder<>& builder, const llvm::TargetMachine& machine)
    : builder_(builder),
      has_floor_(!machine.getTargetTriple().isX86() ||
                 machine.getMCSubtargetInfo()->checkFeatures("+sse4.1")) {}

llvm::Constant* Arithmetic::constant(ValueType type, int64_t bits) {
  llvm::Type* result = llvm_type(builder_.getContext(), type);
  if (is_float(type.dtype)) return ConstantFP::get(result, std::bit_cast<double>(bits));
  const llvm::APInt wide(64, static_cast<uint64_t>(bits));
  return ConstantInt::get(result, wide.trunc(result->getScalarSizeInBits()));
}

llvm::Constant* Arithmetic::lane_numbers(ValueType type) {
  llvm::SmallVector<llvm::Constant*> numbers;
  for (int32_t lane = 0; lane < type.lanes; ++lane) {
    numbers.push_back(constant({type.dtype, 1}, lane));
  }
  return type.lanes == 1 ? numbers.front() : llvm::ConstantVector::get(numbers);
}

Value* Arithmetic::convert(Op op, DType from, DType to, Value* x) {
  if (from == to) return x;
  llvm::Type* type = llvm_type(builder_.getContext(), {to, lanes_of(x)});
  if (to == DType::Bool) {
    Value* zero = llvm::Constant::getNullValue(x->getType());
    return is_float(from) ? builder_.CreateFCmpUNE(x, zero) : builder_.CreateICmpNE(x, zero);
  }
  if (op == Op::Bitcast && from != DType::Bool) return builder_.CreateBitCast(x, type);
  if (is_float(from)) return is_float(to) ? builder_.CreateFPCast(x, type) : saturate(x, to);
  if (!is_float(to)) return builder_.CreateIntCast(x, type, is_signed(from));
  return is_signed(from) ? builder_.CreateSIToFP(x, type) : builder_.CreateUIToFP(x, type);
}

// LLVM's saturating intrinsics would go lane by lane on x86. A plain conversion is poison where
// the value does not fit, but those lanes are never selected.
Value* Arithmetic::saturate(Value* x, DType to) {
  const int bits = 8 * size_of(to);
  const int value_bits = is_signed(to) ? bits - 1 : bits;
  const auto highest = static_cast<int64_t>(UINT64_MAX >> (64 - value_bits));
  const double limit = std::ldexp(1.0, value_bits);
  // Processors convert to nothing narrower than int32.
  const ValueType wide{bits < 32 ? DType::Int32 : to, lanes_of(x)};
  llvm::Type* type = llvm_type(builder_.getContext(), wide);

  Value* result =
      is_signed(wide.dtype) ? builder_.CreateFPToSI(x, type) : builder_.CreateFPToUI(x, type);
  const auto replace = [&](CmpInst::Predicate test, double bound, int64_t replacement) {
    Value* outside = builder_.CreateFCmp(test, x, ConstantFP::get(x->getType(), bound));
    result = builder_.CreateSelect(outside, constant(wide, replacement), result);
  };
  replace(CmpInst::FCMP_OGE, limit, highest);
  if (is_signed(to)) replace(CmpInst::FCMP_OLT, -limit, ~highest);
  replace(is_signed(to) ? CmpInst::FCMP_UNO : CmpInst::FCMP_ULT, 0, 0);
  return builder_.CreateTrunc(result, llvm_type(builder_.getContext(), {to, wide.lanes}));
}

Value* Arithmetic::floor(Value* x) {
  if (has_floor_) return builder_.CreateUnaryIntrinsic(Intrinsic::floor, x);
  // Floats from this size on have no fraction, so adding it rounds to an integer.
  llvm::Type* type = x->getType();
  Value* whole = ConstantFP::get(type, std::ldexp(1.0, type->getFPMantissaWidth() - 1));
  Value* size = builder_.CreateUnaryIntrinsic(Intrinsic::fabs, x);
  Value* near =
      builder_.CreateCopySign(builder_.CreateFSub(builder_.CreateFAdd(size, whole), whole), x);
  Value* below = builder_.CreateSelect(builder_.CreateFCmpOGT(near, x),
                                       builder_.CreateFSub(near, ConstantFP::get(type, 1.0)), near);
  return builder_.CreateSelect(builder_.CreateFCmpOLT(size, whole), below, x);
}

// NaN if either is, else the one that beats the other. The select is x86's own max or min, which is
// enough against a number that is known, as in relu.
Value* Arithmetic::float_extreme(CmpInst::Predicate beats, Value* a, Value* b) {
  if (llvm::PatternMatch::match(b, llvm::PatternMatch::m_NonNaN())) {
    Value* beats_or_nan = builder_.CreateFCmp(CmpInst::getUnorderedPredicate(beats), a, b);
    return builder_.CreateSelect(beats_or_nan, a, b);
  }
  Value* winner = builder_.CreateSelect(builder_.CreateFCmp(beats, a, b), a, b);
  // All ones is a NaN, and setting bits is quicker than a second select.
  llvm::Type* bits =
      a->getType()->getWithNewType(builder_.getIntNTy(a->getType()->getScalarSizeInBits()));
  Value* ones = builder_.CreateSExt(builder_.CreateFCmpUNO(a, a), bits);
  return builder_.CreateBitCast(builder_.CreateOr(builder_.CreateBitCast(winner, bits), ones),
                                a->getType());
}

Value* Arithmetic::compute_float(Op op, Value* a, Value* b, Value* c) {
  switch (op) {
    case Op::Neg: return builder_.CreateFNeg(a);
    case Op::Sqrt: return builder_.CreateUnaryIntrinsic(Intrinsic::sqrt, a);
    case Op::Floor: return floor(a);
    case Op::Add: return builder_.CreateFAdd(a, b);
    case Op::Sub: return builder_.CreateFSub(a, b);
    case Op::Mul: return builder_.CreateFMul(a, b);
    case Op::Div: return builder_.CreateFDiv(a, b);
    case Op::Max: return float_extreme(CmpInst::FCMP_OGT, a, b);
    case Op::Min: return float_extreme(CmpInst::FCMP_OLT, a, b);
    case Op::Lt: return builder_.CreateFCmpOLT(a, b);
    case Op::Le: return builder_.CreateFCmpOLE(a, b);
    case Op::Eq: return builder_.CreateFCmpOEQ(a, b);
    case Op::Ne: return builder_.CreateFCmpUNE(a, b);
    case Op::MulAdd: return builder_.CreateIntrinsic(Intrinsic::fmuladd, {a->getType()}, {a, b, c});
    default: fail(Code::Internal, op, " has no translation for floats");
  }
}

// A Bool is an unsigned integer of one bit, except that adding does not wrap.
Value* Arithmetic::compute_integer(Op op, DType dtype, Value* a, Value* b, Value* c) {
  const bool sign = is_signed(dtype);
  const auto amount = [&] { return builder_.CreateAnd(b, 8 * size_of(dtype) - 1); };
  switch (op) {
    case Op::Neg: return builder_.CreateNeg(a);
    case Op::Add: return dtype == DType::Bool ? builder_.CreateOr(a, b) : builder_.CreateAdd(a, b);
    case Op::Sub: return builder_.CreateSub(a, b);
    case Op::Mul: return builder_.CreateMul(a, b);
    case Op::Div: return sign ? builder_.CreateSDiv(a, b) : builder_.CreateUDiv(a, b);
    case Op::Mod: return sign ? builder_.CreateSRem(a, b) : builder_.CreateURem(a, b);
    case Op::Max:
      return builder_.CreateBinaryIntrinsic(sign ? Intrinsic::smax : Intrinsic::umax, a, b);
    case Op::Min:
      return builder_.CreateBinaryIntrinsic(sign ? Intrinsic::smin : Intrinsic::umin, a, b);
    case Op::And: return builder_.CreateAnd(a, b);
    case Op::Or: return builder_.CreateOr(a, b);
    case Op::Xor: return builder_.CreateXor(a, b);
    case Op::Shl: return builder_.CreateShl(a, amount());
    case Op::Shr: return sign ? builder_.CreateAShr(a, amount()) : builder_.CreateLShr(a, amount());
    case Op::Lt: return sign ? builder_.CreateICmpSLT(a, b) : builder_.CreateICmpULT(a, b);
    case Op::Le: return sign ? builder_.CreateICmpSLE(a, b) : builder_.CreateICmpULE(a, b);
    case Op::Eq: return builder_.CreateICmpEQ(a, b);
    case Op::Ne: return builder_.CreateICmpNE(a, b);
    case Op::MulAdd: return compute(Op::Add, dtype, builder_.CreateMul(a, b), c);
    default: fail(Code::Internal, op, " has no translation for ", dtype);
  }
}

Value* Arithmetic::compute(Op op, DType dtype, Value* a, Value* b, Value* c) {
  if (op == Op::Where) return builder_.CreateSelect(a, b, c);
  return is_float(dtype) ? compute_float(op, a, b, c) : compute_integer(op, dtype, a, b, c);
}

Value* Arithmetic::combine(Op op, DType dtype, Value* x) {
  if (lanes_of(x) == 1) return x;
  if (dtype == DType::Bool) {
    return op == Op::Min || op == Op::Mul ? builder_.CreateAndReduce(x)
                                          : builder_.CreateOrReduce(x);
  }
  for (unsigned half = lanes_of(x) / 2; half > 1; half /= 2) {
    Value* lower = builder_.CreateShuffleVector(x, llvm::createSequentialMask(0, half, 0));
    Value* upper = builder_.CreateShuffleVector(x, llvm::createSequentialMask(half, half, 0));
    x = compute(op, dtype, lower, upper);
  }
  Value* lower = builder_.CreateExtractElement(x, uint64_t{0});
  Value* upper = builder_.CreateExtractElement(x, uint64_t{1});
  return compute(op, dtype, lower, upper);
}

}  // namespace tg::plugin
