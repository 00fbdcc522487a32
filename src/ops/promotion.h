// Which dtype an operation computes in, and weak scalars.
#pragma once

#include "ir/node.h"

namespace tg::ops {

enum class Kind : uint8_t { Bool, Integer, Float };
Kind kind_of(DType dtype);

// The narrowest dtype of the higher kind that holds the values of both, if they are of one kind.
// Nothing holds uint64 and a signed dtype, which give int64.
DType promote(DType a, DType b);
// PyTorch's rule: within a kind, a tensor with axes overrides one without, which overrides a weak
// scalar.
DType result_dtype(const Node& a, const Node& b);
// float32, unless the dtype is a float already.
DType floating(DType dtype);
// float32 for a half type, and otherwise the dtype itself.
DType working_dtype(DType dtype);
// The unsigned integers of the same size.
DType unsigned_like(DType dtype);
// x in the dtype that an operation of several steps computes in: float32, unless x is float64. The
// operation casts its result to floating(x.dtype()), so that a half type is rounded only once.
Node widened(const Node& x);
// Whether a bool or integer dtype holds every value of the range.
bool holds(DType dtype, Range range);

inline bool is_weak(const Node& x) { return x.op() == Op::Weak; }
// From an int64 or float64 scalar.
Node weak(const Node& value);

// Cast, and then broadcast.
Node conform(const Node& x, DType dtype, const Shape& shape);

// `role` is what a message calls the operand, such as "the index".
void require_float(DType dtype, const char* role);
void require_integer(DType dtype, const char* role);
void require_bool(DType dtype, const char* role);
void refuse_bool(DType dtype);

}  // namespace tg::ops
