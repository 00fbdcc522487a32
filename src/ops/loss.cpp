// Loss functions.
#include "base/error.h"
#include "ops/networks.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/shapes.h"

namespace tg::ops {

namespace {

// In the order of the option's choices.
enum class Reduction : uint8_t { Mean, Sum, None };

constexpr int64_t default_ignore_index = -100;

// A loss for each sample, with the class axis kept, and the number that a mean divides by.
struct Losses {
  Node each;
  Node count;
};

Losses against_probabilities(const Node& log_p, Node target, int axis, double smoothing) {
  require_float(target.dtype(), "a target of the logits' shape");
  if (smoothing > 0) {
    target = target * number(1 - smoothing) + number(smoothing) / size_value(log_p.dim(axis));
  }
  const Node each = neg(prim::reduce(Op::Add, log_p * target, {axis}));
  return {each, size_value(numel(each.shape()))};
}

// The labels, with -1 for those ignored. The loss and its gradient both select by this node, so
// both report a label out of range.
Node checked_labels(const Node& target, const Sym& classes, int64_t ignore_index) {
  const Node ignored = eq(target, integer(ignore_index));
  const Node in_range =
      prim::binary(Op::And, ge(target, integer(0)), lt(target, size_value(classes)));
  const Node labels = prim::cast(target, index_dtype(classes));
  return prim::binary(Op::Checked, prim::where(ignored, prim::like(labels, -1), labels),
                      prim::binary(Op::Or, ignored, in_range));
}

Losses against_labels(const Node& log_p, const Node& target, int axis, double smoothing,
                      int64_t ignore_index) {
  require_integer(target.dtype(), "the labels");
  const Sym& classes = log_p.dim(axis);
  Shape shape = log_p.shape();
  shape[axis] = 1;
  const Node labels = checked_labels(prim::reshape(target, shape), classes, ignore_index);
  const Node chosen = eq(prim::cast(prim::iota(log_p.shape(), axis), labels.dtype()), labels);

  Node score = prim::reduce(Op::Add, prim::keep_where(chosen, log_p), {axis});
  if (smoothing > 0) {
    const Node share = number(smoothing) / size_value(classes);
    score = score * number(1 - smoothing) + prim::reduce(Op::Add, log_p, {axis}) * share;
  }
  const Node counted = ge(labels, integer(0));
  return {prim::keep_where(counted, neg(score)),
          sum(prim::cast(counted, index_dtype(numel(shape))), std::nullopt, false)};
}

}  // namespace

Node cross_entropy(const Node& logits, const Node& target, const char* options) {
  const Options parsed(options, {"reduction", "label_smoothing", "ignore_index"});
  const auto reduction =
      static_cast<Reduction>(parsed.choice("reduction", {"mean", "sum", "none"}));
  const double smoothing = parsed.number("label_smoothing", 0, 0, 1);
  const int64_t ignore_index =
      parsed.integer("ignore_index", default_ignore_index, INT64_MIN, INT64_MAX);
  require_float(logits.dtype(), "the logits");
  if (logits.rank() == 0) fail(Code::Shape, "the logits have no axis of classes");

  const int axis = logits.rank() == 1 ? 0 : 1;
  const Shape samples = without_axes(logits.shape(), {axis});
  const bool has_labels = target.shape() == samples;
  if (!has_labels && target.shape() != logits.shape()) {
    fail(Code::Shape, "logits ", logits.shape(), " need labels ", samples, " or probabilities ",
         logits.shape(), ", not ", target.shape());
  }
  if (!has_labels && ignore_index >= 0) {
    fail(Code::Argument, "ignore_index applies to labels, not to probabilities");
  }

  const Node log_p = log_softmax(logits, axis);
  const Losses losses = has_labels ? against_labels(log_p, target, axis, smoothing, ignore_index)
                                   : against_probabilities(log_p, target, axis, smoothing);
  if (reduction == Reduction::None) return prim::reshape(losses.each, samples);
  const Node total = sum(losses.each, std::nullopt, false);
  return reduction == Reduction::Sum ? total : total / losses.count;
}

}  // namespace tg::ops
