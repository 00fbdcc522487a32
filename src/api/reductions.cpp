// Reductions.
#include "api/boundary.h"
#include "ops/ops.h"

using namespace tg;
using namespace tg::api;

namespace {

using Reduction = Node (*)(const Node&, const ops::Axes&, bool);

tg_tensor* reduce(const char* name, Reduction reduction, tg_tensor* x, const int64_t* axes,
                  size_t count, bool keepdim) {
  const auto build = [&](const Node& node) {
    if (axes == nullptr) return reduction(node, std::nullopt, keepdim);
    return reduction(node, integers_of(axes, count, "list of axes"), keepdim);
  };
  return operation(name, build, x);
}

}  // namespace

tg_tensor* tg_sum(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("sum", ops::sum, x, axes, count, keepdim);
}

tg_tensor* tg_mean(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("mean", ops::mean, x, axes, count, keepdim);
}

tg_tensor* tg_max(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("max", ops::max, x, axes, count, keepdim);
}

tg_tensor* tg_min(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("min", ops::min, x, axes, count, keepdim);
}

tg_tensor* tg_softmax(tg_tensor* x, int axis) {
  return operation("softmax", [&](const Node& node) { return ops::softmax(node, axis); }, x);
}

tg_tensor* tg_log_softmax(tg_tensor* x, int axis) {
  return operation(
      "log_softmax", [&](const Node& node) { return ops::log_softmax(node, axis); }, x);
}

tg_tensor* tg_argmax(tg_tensor* x, int axis, bool keepdim) {
  return operation("argmax", [&](const Node& node) { return ops::argmax(node, axis, keepdim); }, x);
}
