// Elementwise operations.
#include <cfloat>

#include "api/boundary.h"
#include "ops/ops.h"

using namespace tg;
using namespace tg::api;

namespace {

using Closeness = Node (*)(const Node&, const Node&, const Node&, const Node&, bool);

tg_tensor* closeness(const char* name, Closeness test, tg_tensor* a, tg_tensor* b,
                     const char* text) {
  return make<tg_tensor>(name, [&] {
    const Options options(text, {"rtol", "atol", "equal_nan"});
    const double rtol = options.number("rtol", 1e-5, 0, DBL_MAX);
    const double atol = options.number("atol", 1e-8, 0, DBL_MAX);
    const bool equal_nan = options.flag("equal_nan", false);
    return tg::apply(operands_of({a, b, rtol, atol}), [&](std::span<const Node> x) {
      return test(x[0], x[1], x[2], x[3], equal_nan);
    });
  });
}

}  // namespace

tg_tensor* tg_add(tg_tensor* a, tg_tensor* b) { return operation("add", ops::add, a, b); }
tg_tensor* tg_sub(tg_tensor* a, tg_tensor* b) { return operation("sub", ops::sub, a, b); }
tg_tensor* tg_mul(tg_tensor* a, tg_tensor* b) { return operation("mul", ops::mul, a, b); }
tg_tensor* tg_div(tg_tensor* a, tg_tensor* b) { return operation("div", ops::div, a, b); }
tg_tensor* tg_floor_div(tg_tensor* a, tg_tensor* b) {
  return operation("floor_div", ops::floor_div, a, b);
}
tg_tensor* tg_trunc_div(tg_tensor* a, tg_tensor* b) {
  return operation("trunc_div", ops::trunc_div, a, b);
}
tg_tensor* tg_mod(tg_tensor* a, tg_tensor* b) { return operation("mod", ops::mod, a, b); }
tg_tensor* tg_fmod(tg_tensor* a, tg_tensor* b) { return operation("fmod", ops::fmod, a, b); }
tg_tensor* tg_pow(tg_tensor* a, tg_tensor* b) { return operation("pow", ops::pow, a, b); }
tg_tensor* tg_copysign(tg_tensor* a, tg_tensor* b) {
  return operation("copysign", ops::copysign, a, b);
}
tg_tensor* tg_logaddexp(tg_tensor* a, tg_tensor* b) {
  return operation("logaddexp", ops::logaddexp, a, b);
}
tg_tensor* tg_maximum(tg_tensor* a, tg_tensor* b) {
  return operation("maximum", ops::maximum, a, b);
}
tg_tensor* tg_minimum(tg_tensor* a, tg_tensor* b) {
  return operation("minimum", ops::minimum, a, b);
}
tg_tensor* tg_neg(tg_tensor* x) { return operation("neg", ops::neg, x); }

tg_tensor* tg_lerp(tg_tensor* start, tg_tensor* end, tg_tensor* weight) {
  return operation("lerp", ops::lerp, start, end, weight);
}

tg_tensor* tg_clamp(tg_tensor* x, tg_tensor* low, tg_tensor* high) {
  return operation("clamp", ops::clamp, x, maybe(low), maybe(high));
}

tg_tensor* tg_eq(tg_tensor* a, tg_tensor* b) { return operation("eq", ops::eq, a, b); }
tg_tensor* tg_ne(tg_tensor* a, tg_tensor* b) { return operation("ne", ops::ne, a, b); }
tg_tensor* tg_lt(tg_tensor* a, tg_tensor* b) { return operation("lt", ops::lt, a, b); }
tg_tensor* tg_le(tg_tensor* a, tg_tensor* b) { return operation("le", ops::le, a, b); }
tg_tensor* tg_gt(tg_tensor* a, tg_tensor* b) { return operation("gt", ops::gt, a, b); }
tg_tensor* tg_ge(tg_tensor* a, tg_tensor* b) { return operation("ge", ops::ge, a, b); }

tg_tensor* tg_isclose(tg_tensor* a, tg_tensor* b, const char* options) {
  return closeness("isclose", ops::isclose, a, b, options);
}

tg_tensor* tg_allclose(tg_tensor* a, tg_tensor* b, const char* options) {
  return closeness("allclose", ops::allclose, a, b, options);
}

tg_tensor* tg_logical_not(tg_tensor* x) { return operation("logical_not", ops::logical_not, x); }
tg_tensor* tg_bitwise_not(tg_tensor* x) { return operation("bitwise_not", ops::bitwise_not, x); }
tg_tensor* tg_bitwise_and(tg_tensor* a, tg_tensor* b) {
  return operation("bitwise_and", ops::bitwise_and, a, b);
}
tg_tensor* tg_bitwise_or(tg_tensor* a, tg_tensor* b) {
  return operation("bitwise_or", ops::bitwise_or, a, b);
}
tg_tensor* tg_bitwise_xor(tg_tensor* a, tg_tensor* b) {
  return operation("bitwise_xor", ops::bitwise_xor, a, b);
}
tg_tensor* tg_lshift(tg_tensor* a, tg_tensor* b) { return operation("lshift", ops::lshift, a, b); }
tg_tensor* tg_rshift(tg_tensor* a, tg_tensor* b) { return operation("rshift", ops::rshift, a, b); }

tg_tensor* tg_where(tg_tensor* condition, tg_tensor* a, tg_tensor* b) {
  return operation("where", ops::where, condition, a, b);
}

tg_tensor* tg_cast(tg_tensor* x, tg_dtype dtype) {
  return operation("cast", [&](const Node& node) { return ops::cast(node, dtype_of(dtype)); }, x);
}

tg_tensor* tg_bitcast(tg_tensor* x, tg_dtype dtype) {
  return operation(
      "bitcast", [&](const Node& node) { return ops::bitcast(node, dtype_of(dtype)); }, x);
}

tg_tensor* tg_detach(tg_tensor* x) { return operation("detach", ops::detach, x); }
