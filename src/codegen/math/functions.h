// C's functions of these names, for float32 and float64.
#pragma once

#include "codegen/math/floats.h"

namespace tg::math {

// log(2) in two parts. The first has so few bits that any exponent times it is exact.
inline double ln2_high(const Number& x) { return is_single(x) ? 0x1.62e4p-1 : 0x1.62e42fefa2p-1; }
inline double ln2_low(const Number& x) {
  return is_single(x) ? 0x1.7f7d1cf79abcap-20 : 0x1.9ef35793c7673p-41;
}

// exponential.cpp
Number exp(const Number& x);
Number exp2(const Number& x);
Number expm1(const Number& x);
Number tanh(const Number& x);
Number erf(const Number& x);
// For float64. Little but the last rounding is lost, so a result that fits comes out exactly.
Number precise_exp(const Pair& x);

// logarithm.cpp
Number log(const Number& x);
Number log2(const Number& x);
Number log1p(const Number& x);
// For float64, good to about 64 bits. `low` means nothing unless `high` is finite.
Pair precise_log(const Number& x);

// circular.cpp
Number sin(const Number& x);
Number cos(const Number& x);
Number atan(const Number& x);

// power.cpp
Number pow(const Number& a, const Number& b);

// remainder.cpp
Number round(const Number& x);
Number fmod(const Number& a, const Number& b);

}  // namespace tg::math
