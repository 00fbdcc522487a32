// a^b = exp(b * log|a|), with the logarithm in twice the precision, since b magnifies its error.
#include "codegen/math/functions.h"

namespace tg::math {
namespace {

// Past this, every base but 1 gives 0 or infinity. Holding b to it keeps 0 * infinity out.
constexpr double largest_exponent = 0x1p70;

Number power_of_magnitude(const Number& size, const Number& b) {
  const Number held = at_least(at_most(b, largest_exponent), -largest_exponent);
  if (!is_single(size)) return precise_exp(precise_log(size) * Pair{held, 0});
  return cast(exp(cast(held, DType::Float64) * log(cast(size, DType::Float64))), DType::Float32);
}

Number is_whole(const Number& x) { return equal(floor(x), x); }

// For any b but 0.
Number general_power(const Number& a, const Number& b) {
  const Number size = power_of_magnitude(abs(a), b);
  const Number is_odd = is_whole(b) & !is_whole(b * 0.5);
  const Number is_complex = (a < 0) & (a > -infinity) & !is_whole(b);
  const Number result = select(is_complex, not_a_number, select(is_odd, flip_sign(size, a), size));
  return select(equal(a, 1), 1, result);
}

Number root(const Number& a) {
  return select(equal(a, -infinity), infinity, abs(apply(Op::Sqrt, a)));
}

// The exponents that models use, and those of their derivatives.
struct Shortcut {
  double exponent;
  Number (*power)(const Number& a);
};
constexpr Shortcut shortcuts[] = {
    {0, [](const Number& a) { return a.like(1); }},
    {1, [](const Number& a) { return a; }},
    {2, [](const Number& a) { return a * a; }},
    {3, [](const Number& a) { return a * a * a; }},
    {-1, [](const Number& a) { return 1 / a; }},
    {-2, [](const Number& a) { return 1 / a / a; }},
    {0.5, root},
    {-0.5, [](const Number& a) { return 1 / root(a); }},
};

}  // namespace

// An exponent's value alone decides which formula it gets. Most are the same in all lanes, and then
// only one formula runs.
Number pow(const Number& a, const Number& b) {
  Variable result(a.lanes() >= b.lanes() ? a : b);
  Number has_shortcut = false;
  for (const Shortcut& shortcut : shortcuts) {
    const Number applies = equal(b, shortcut.exponent);
    if_any(applies, [&] { result.set_where(applies, shortcut.power(a)); });
    has_shortcut = has_shortcut | applies;
  }
  return select_rarely(!has_shortcut, [&] { return general_power(a, b); }, result.get());
}

}  // namespace tg::math
