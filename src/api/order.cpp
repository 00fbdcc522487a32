// Scans and sorting.
#include "api/boundary.h"
#include "ops/scan.h"
#include "ops/sort.h"

using namespace tg;
using namespace tg::api;

tg_tensor* tg_cumsum(tg_tensor* x, int axis) {
  return operation("cumsum", [&](const Node& node) { return ops::cumsum(node, axis); }, x);
}

tg_tensor* tg_cumprod(tg_tensor* x, int axis) {
  return operation("cumprod", [&](const Node& node) { return ops::cumprod(node, axis); }, x);
}

tg_tensor* tg_logcumsumexp(tg_tensor* x, int axis) {
  return operation(
      "logcumsumexp", [&](const Node& node) { return ops::logcumsumexp(node, axis); }, x);
}

tg_error* tg_cummax(tg_tensor* x, int axis, tg_tensor** values, tg_tensor** indices) {
  const auto build = [&](const Node& node) { return ops::cummax(node, axis); };
  return operation("cummax", {values, indices}, build, x);
}

tg_error* tg_cummin(tg_tensor* x, int axis, tg_tensor** values, tg_tensor** indices) {
  const auto build = [&](const Node& node) { return ops::cummin(node, axis); };
  return operation("cummin", {values, indices}, build, x);
}

tg_error* tg_sort(tg_tensor* x, int axis, bool descending, tg_tensor** values,
                  tg_tensor** indices) {
  const auto build = [&](const Node& node) { return ops::sort(node, axis, descending); };
  return operation("sort", {values, indices}, build, x);
}

tg_tensor* tg_argsort(tg_tensor* x, int axis, bool descending) {
  const auto build = [&](const Node& node) { return ops::argsort(node, axis, descending); };
  return operation("argsort", build, x);
}

tg_error* tg_topk(tg_tensor* x, int64_t k, int axis, bool largest, tg_tensor** values,
                  tg_tensor** indices) {
  const auto build = [&](const Node& node) { return ops::topk(node, k, axis, largest); };
  return operation("topk", {values, indices}, build, x);
}
