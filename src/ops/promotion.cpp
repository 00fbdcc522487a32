#include "ops/promotion.h"

#include <algorithm>

#include "base/error.h"
#include "ops/primitives.h"

namespace tg::ops {

namespace {

int priority(const Node& x) {
  if (x.rank() > 0) return 2;
  return is_weak(x) ? 0 : 1;
}

DType signed_holder(DType unsigned_dtype) {
  if (unsigned_dtype == DType::UInt8) return DType::Int16;
  return unsigned_dtype == DType::UInt16 ? DType::Int32 : DType::Int64;
}

}  // namespace

Kind kind_of(DType dtype) {
  if (is_float(dtype)) return Kind::Float;
  return dtype == DType::Bool ? Kind::Bool : Kind::Integer;
}

DType promote(DType a, DType b) {
  if (is_half(a) && is_half(b) && a != b) return DType::Float32;
  if (is_signed(a) && is_unsigned(b)) return std::max(a, signed_holder(b));
  if (is_unsigned(a) && is_signed(b)) return std::max(signed_holder(a), b);
  return std::max(a, b);
}

DType result_dtype(const Node& a, const Node& b) {
  if (priority(a) == priority(b) || kind_of(a.dtype()) != kind_of(b.dtype())) {
    return promote(a.dtype(), b.dtype());
  }
  return priority(a) > priority(b) ? a.dtype() : b.dtype();
}

DType floating(DType dtype) { return is_float(dtype) ? dtype : DType::Float32; }

DType working_dtype(DType dtype) { return is_half(dtype) ? DType::Float32 : dtype; }

DType unsigned_like(DType dtype) {
  switch (size_of(dtype)) {
    case 1: return DType::UInt8;
    case 2: return DType::UInt16;
    case 4: return DType::UInt32;
    default: return DType::UInt64;
  }
}

Node widened(const Node& x) { return prim::cast(x, working_dtype(floating(x.dtype()))); }

bool holds(DType dtype, Range range) {
  if (dtype == DType::UInt64) return range.min >= 0;
  return Scalar::lowest(dtype).bits <= range.min && range.max <= Scalar::highest(dtype).bits;
}

Node weak(const Node& value) {
  if (is_float(value.dtype())) return convert(Op::Weak, value, DType::Float32);
  return convert(Op::Weak, value, holds(DType::Int32, value.range()) ? DType::Int32 : DType::Int64);
}

Node conform(const Node& x, DType dtype, const Shape& shape) {
  return prim::broadcast(prim::cast(x, dtype), shape);
}

void require_float(DType dtype, const char* role) {
  if (!is_float(dtype)) fail(Code::DType, role, " must hold floats, not ", dtype);
}

void require_integer(DType dtype, const char* role) {
  if (!is_integer(dtype)) fail(Code::DType, role, " must hold integers, not ", dtype);
}

void require_bool(DType dtype, const char* role) {
  if (dtype != DType::Bool) fail(Code::DType, role, " must hold bools, not ", dtype);
}

void refuse_bool(DType dtype) {
  if (dtype == DType::Bool) fail(Code::DType, "needs numbers, not bool");
}

}  // namespace tg::ops
