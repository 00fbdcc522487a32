// Operations on each element alone. Each does what tg.h says of its tg_ namesake.
#pragma once

#include "ir/node.h"

namespace tg::ops {

// elementwise.cpp
Node add(const Node& a, const Node& b);
Node sub(const Node& a, const Node& b);
Node mul(const Node& a, const Node& b);
Node neg(const Node& x);
Node maximum(const Node& a, const Node& b);
Node minimum(const Node& a, const Node& b);
// One of the bounds may be null.
Node clamp(const Node& x, const Node& low, const Node& high);
Node lerp(const Node& start, const Node& end, const Node& weight);
Node where(const Node& condition, const Node& a, const Node& b);
// The result is never weak.
Node cast(const Node& x, DType dtype);

// division.cpp
Node div(const Node& a, const Node& b);
Node floor_div(const Node& a, const Node& b);
Node trunc_div(const Node& a, const Node& b);
Node mod(const Node& a, const Node& b);
Node fmod(const Node& a, const Node& b);

inline Node operator+(const Node& a, const Node& b) { return add(a, b); }
inline Node operator-(const Node& a, const Node& b) { return sub(a, b); }
inline Node operator*(const Node& a, const Node& b) { return mul(a, b); }
inline Node operator/(const Node& a, const Node& b) { return div(a, b); }

// rounding.cpp
Node abs(const Node& x);
Node sign(const Node& x);
Node copysign(const Node& a, const Node& b);
Node floor(const Node& x);
Node ceil(const Node& x);
Node round(const Node& x);
Node trunc(const Node& x);

// compare.cpp
Node eq(const Node& a, const Node& b);
Node ne(const Node& a, const Node& b);
Node lt(const Node& a, const Node& b);
Node le(const Node& a, const Node& b);
Node gt(const Node& a, const Node& b);
Node ge(const Node& a, const Node& b);
Node isnan(const Node& x);
Node isinf(const Node& x);
Node isposinf(const Node& x);
Node isneginf(const Node& x);
Node isfinite(const Node& x);
// The tolerances are weak scalars.
Node isclose(const Node& a, const Node& b, const Node& rtol, const Node& atol, bool equal_nan);
Node allclose(const Node& a, const Node& b, const Node& rtol, const Node& atol, bool equal_nan);

// bitwise.cpp
// On bools, the bitwise operations are the logical ones.
Node logical_not(const Node& x);
Node bitwise_not(const Node& x);
Node bitwise_and(const Node& a, const Node& b);
Node bitwise_or(const Node& a, const Node& b);
Node bitwise_xor(const Node& a, const Node& b);
Node lshift(const Node& a, const Node& b);
Node rshift(const Node& a, const Node& b);
Node bitcast(const Node& x, DType dtype);

// powers.cpp
Node square(const Node& x);
Node sqrt(const Node& x);
Node rsqrt(const Node& x);
Node reciprocal(const Node& x);
Node pow(const Node& a, const Node& b);
Node exp(const Node& x);
Node exp2(const Node& x);
Node expm1(const Node& x);
Node log(const Node& x);
Node log2(const Node& x);
Node log10(const Node& x);
Node log1p(const Node& x);
Node logaddexp(const Node& a, const Node& b);
Node erf(const Node& x);

// trigonometry.cpp
Node sin(const Node& x);
Node cos(const Node& x);
Node tan(const Node& x);
Node asin(const Node& x);
Node acos(const Node& x);
Node atan(const Node& x);
Node sinh(const Node& x);
Node cosh(const Node& x);
Node tanh(const Node& x);
Node asinh(const Node& x);
Node acosh(const Node& x);
Node atanh(const Node& x);

// activations.cpp
// Operands after the first are weak scalars.
Node relu(const Node& x);
Node relu6(const Node& x);
Node leaky_relu(const Node& x, const Node& slope);
Node elu(const Node& x, const Node& alpha);
Node celu(const Node& x, const Node& alpha);
Node selu(const Node& x, const Node& alpha, const Node& gamma);
Node gelu(const Node& x);
Node tanh_gelu(const Node& x);
Node quick_gelu(const Node& x);
Node sigmoid(const Node& x);
Node logsigmoid(const Node& x);
Node silu(const Node& x);
Node hardsigmoid(const Node& x, const Node& alpha, const Node& beta);
Node hardswish(const Node& x);
Node hardtanh(const Node& x, const Node& low, const Node& high);
Node softplus(const Node& x, const Node& beta);
Node unit_softplus(const Node& x);
Node mish(const Node& x);
Node softsign(const Node& x);

}  // namespace tg::ops
