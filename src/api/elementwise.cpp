// Elementwise operations.
#include "api/boundary.h"
#include "ops/ops.h"

using namespace tg;
using namespace tg::api;

tg_tensor* tg_add(tg_tensor* a, tg_tensor* b) { return operation("add", ops::add, a, b); }
tg_tensor* tg_sub(tg_tensor* a, tg_tensor* b) { return operation("sub", ops::sub, a, b); }
tg_tensor* tg_mul(tg_tensor* a, tg_tensor* b) { return operation("mul", ops::mul, a, b); }
tg_tensor* tg_div(tg_tensor* a, tg_tensor* b) { return operation("div", ops::div, a, b); }
tg_tensor* tg_floor_div(tg_tensor* a, tg_tensor* b) {
  return operation("floor_div", ops::floor_div, a, b);
}
tg_tensor* tg_maximum(tg_tensor* a, tg_tensor* b) {
  return operation("maximum", ops::maximum, a, b);
}
tg_tensor* tg_minimum(tg_tensor* a, tg_tensor* b) {
  return operation("minimum", ops::minimum, a, b);
}
tg_tensor* tg_eq(tg_tensor* a, tg_tensor* b) { return operation("eq", ops::eq, a, b); }
tg_tensor* tg_ne(tg_tensor* a, tg_tensor* b) { return operation("ne", ops::ne, a, b); }
tg_tensor* tg_lt(tg_tensor* a, tg_tensor* b) { return operation("lt", ops::lt, a, b); }
tg_tensor* tg_le(tg_tensor* a, tg_tensor* b) { return operation("le", ops::le, a, b); }
tg_tensor* tg_gt(tg_tensor* a, tg_tensor* b) { return operation("gt", ops::gt, a, b); }
tg_tensor* tg_ge(tg_tensor* a, tg_tensor* b) { return operation("ge", ops::ge, a, b); }

tg_tensor* tg_neg(tg_tensor* x) { return operation("neg", ops::neg, x); }
tg_tensor* tg_exp(tg_tensor* x) { return operation("exp", ops::exp, x); }
tg_tensor* tg_log(tg_tensor* x) { return operation("log", ops::log, x); }
tg_tensor* tg_sqrt(tg_tensor* x) { return operation("sqrt", ops::sqrt, x); }
tg_tensor* tg_relu(tg_tensor* x) { return operation("relu", ops::relu, x); }
tg_tensor* tg_detach(tg_tensor* x) { return operation("detach", ops::detach, x); }

tg_tensor* tg_where(tg_tensor* condition, tg_tensor* a, tg_tensor* b) {
  return operation("where", ops::where, condition, a, b);
}

tg_tensor* tg_cast(tg_tensor* x, tg_dtype dtype) {
  return operation("cast", [&](const Node& node) { return ops::cast(node, dtype_of(dtype)); }, x);
}
