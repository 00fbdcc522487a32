#include "train/clipping.h"

#include <unordered_set>

#include "base/error.h"
#include "base/undo.h"
#include "ops/ops.h"
#include "ops/promotion.h"
#include "runtime/autograd.h"
#include "runtime/create.h"

namespace tg {
namespace {

using namespace ops;  // NOLINT(google-build-using-namespace): so that formulas read as formulas

Tensors holders_among(const Tensors& parameters) {
  Tensors holders;
  std::unordered_set<const Tensor*> seen;
  for (const TensorPtr& parameter : parameters) {
    if (seen.insert(parameter.get()).second && has_gradient(parameter)) {
      holders.push_back(parameter);
    }
  }
  return holders;
}

void check_limit(double limit) {
  if (!(limit >= 0)) fail(Code::Argument, "the limit must be 0 or more, not ", limit);
}

// The new gradient is change(gradient, scalar), on the widened gradient.
template <class Change>
void change_gradient(const TensorPtr& holder, const TensorPtr& scalar, const Change& change) {
  store_gradient(holder, tg::apply({stored_gradient(holder), scalar}, [&](std::span<const Node> x) {
                   return cast(change(widened(x[0]), x[1]), x[0].dtype());
                 }));
}

Node joint_norm(std::span<const Node> gradients) {
  Node total;
  for (const Node& gradient : gradients) {
    const Node wide = widened(gradient);
    const Node squares = sum(wide * wide, std::nullopt, false);
    total = total ? total + squares : squares;
  }
  return ops::sqrt(total);
}

}  // namespace

TensorPtr clip_gradient_norm(const Tensors& parameters, double max_norm) {
  // PyTorch's guard against a norm of 0.
  constexpr double norm_eps = 1e-6;
  check_limit(max_norm);
  const Tensors holders = holders_among(parameters);
  if (holders.empty()) {
    fail(Code::Argument, "no parameter holds a gradient: call tg_backward first");
  }
  Tensors gradients;
  DType dtype = holders[0]->type().visible_dtype();
  for (const TensorPtr& holder : holders) {
    gradients.push_back(stored_gradient(holder));
    dtype = promote(dtype, holder->type().visible_dtype());
  }
  const TensorPtr norm = tg::apply(gradients, joint_norm);
  // Stored on the way, so that whoever keeps it does not keep the gradients and the old weights.
  norm->value()->keep = true;
  const TensorPtr scale = tg::apply(
      {norm, number_beside(norm, max_norm)},
      [](std::span<const Node> x) { return minimum(x[1] / (x[0] + number(norm_eps)), number(1)); });
  for (const TensorPtr& holder : holders) change_gradient(holder, scale, mul);
  return tg::apply({norm}, [&](std::span<const Node> x) { return cast(x[0], dtype); });
}

void clip_gradient_values(const Tensors& parameters, double limit) {
  check_limit(limit);
  const auto clamped = [](const Node& x, const Node& most) { return clamp(x, neg(most), most); };
  const Undo undo;
  for (const TensorPtr& holder : holders_among(parameters)) {
    change_gradient(holder, number_beside(holder, limit), clamped);
  }
}

}  // namespace tg
