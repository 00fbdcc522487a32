#include "train/networks.h"

#include <cfloat>

#include "base/error.h"
#include "ops/attention.h"
#include "ops/lstm.h"
#include "ops/normalization.h"
#include "ops/promotion.h"
#include "runtime/assign.h"
#include "runtime/create.h"

namespace tg {
namespace {

using Inputs = std::span<const Node>;

Assignments moved_statistics(const TensorPtr& x, const BatchNorm& norm) {
  Assignments moved;
  if (norm.mean) {
    const Tensors next =
        apply_many({x, norm.mean, norm.variance, number_beside(x, norm.momentum)},
                   [](Inputs in) { return ops::moved_statistics(in[0], in[1], in[2], in[3]); });
    moved = {{norm.mean, next[0]->value()}, {norm.variance, next[1]->value()}};
  }
  if (norm.batches) {
    const TensorPtr next = apply({norm.batches}, [](Inputs in) {
      ops::refuse_bool(in[0].dtype());
      return ops::detach(ops::add(in[0], ops::integer(1)));
    });
    moved.emplace_back(norm.batches, next->value());
  }
  for (const auto& [target, value] : moved) {
    check_writable(*target);
    if (value->traced && active_recorder(*x->context()) == nullptr) {
      fail(Code::Argument, "the input depends on a placeholder, and a graph can't update running ",
           "statistics: build it with training=off, or use a JIT");
    }
  }
  return moved;
}

}  // namespace

TensorPtr dropout(const TensorPtr& x, double p) {
  if (!(p >= 0 && p <= 1)) fail(Code::Argument, "the probability must be from 0 to 1, not ", p);
  if (p == 0 || !is_training(*x->context())) return Tensor::make(x->context(), copy_of(x->value()));
  const Shape shape = x->value()->type.shape;
  const TensorPtr kept =
      drawn(x->device(), {weak_float(p, x->device_index())}, [&](const ops::Draw& draw, Inputs in) {
        return ops::ge(ops::rand(draw, shape, DType::Float32), in[0]);
      });
  // An infinite scale would put NaN into the gradient.
  return apply({x, kept, number_beside(x, p < 1 ? 1 / (1 - p) : 0)}, [](Inputs in) {
    const Node y = ops::where(in[1], ops::mul(ops::widened(in[0]), in[2]), ops::number(0));
    return ops::cast(y, ops::floating(in[0].dtype()));
  });
}

TensorPtr attention(const TensorPtr& query, const TensorPtr& key, const TensorPtr& value,
                    const TensorPtr& mask, const char* options) {
  const Options parsed(options, {"causal", "grouped", "dropout", "scale"});
  const double p = parsed.number("dropout", 0, 0, 1);
  const TensorPtr scale = parsed.has("scale")
                              ? number_beside(query, parsed.number("scale", 1, -DBL_MAX, DBL_MAX))
                              : nullptr;
  Tensors operands = {query, key, value, mask, scale};
  const auto of = [&](Inputs in) {
    return ops::Attention{in[0],
                          in[1],
                          in[2],
                          in[3],
                          in[4],
                          parsed.flag("causal", false),
                          parsed.flag("grouped", false)};
  };
  if (p == 0 || !is_training(*query->context())) {
    return tg::apply(operands, [&](Inputs in) { return ops::attention(of(in)); });
  }
  operands.push_back(
      dropout(tg::apply(operands, [&](Inputs in) { return ops::attention_weights(of(in)); }), p));
  return tg::apply(operands, [&](Inputs in) { return ops::attend(in.back(), of(in)); });
}

// The gates are a value of their own, so that the gradients of h and c meet before the products.
Tensors lstm_cell(const TensorPtr& x, const TensorPtr& h, const TensorPtr& c,
                  const LstmWeights& weights) {
  const TensorPtr gates =
      apply({x, h, weights.weight_ih, weights.weight_hh, weights.bias_ih, weights.bias_hh},
            [](Inputs in) { return ops::lstm_gates(in[0], in[1], in[2], in[3], in[4], in[5]); });
  const DType dtype = ops::floating(ops::promote(x->type().dtype, weights.weight_ih->type().dtype));
  const TensorPtr memory =
      apply({gates, c}, [](Inputs in) { return ops::lstm_memory(in[0], in[1]); });
  return {apply({gates, memory},
                [&](Inputs in) { return ops::cast(ops::lstm_output(in[0], in[1]), dtype); }),
          apply({memory}, [&](Inputs in) { return ops::cast(in[0], dtype); })};
}

TensorPtr batchnorm_running(const TensorPtr& x, const BatchNorm& norm) {
  if (!norm.mean != !norm.variance) {
    fail(Code::Argument, "the mean and the variance must both be given, or neither");
  }
  common_device({x, norm.mean, norm.variance, norm.batches});
  const bool updates = (norm.mean || norm.batches) && is_training(*x->context());
  const TensorPtr none;
  TensorPtr y =
      apply({x, norm.weight, norm.bias, updates ? none : norm.mean, updates ? none : norm.variance,
             number_beside(x, norm.eps)},
            [](Inputs in) { return ops::batchnorm_by(in[0], in[1], in[2], in[3], in[4], in[5]); });
  if (!updates) return y;
  for (auto& [target, value] : moved_statistics(x, norm)) assign(target, std::move(value));
  // With the new statistics behind it, whatever computes the result stores them on the way. They
  // would otherwise hold every step's activations, and compute them again. The link is a bool, so
  // that no gradient reaches them.
  const TensorPtr link = apply({norm.mean, norm.variance, norm.batches},
                               [](Inputs) { return constant(Scalar::from_int(DType::Bool, 1)); });
  return apply({y, link}, [](Inputs in) { return in[0]; });
}

}  // namespace tg
