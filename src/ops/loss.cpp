#include "ops/loss.h"

#include "base/error.h"
#include "ir/check.h"
#include "ops/composite.h"
#include "ops/pointwise.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// PyTorch's bounds, which keep the loss and the gradient of a certain but wrong guess finite.
constexpr double least_logarithm = -100;
constexpr double least_variance = 1e-12;

// A loss for each sample, and the number that a mean divides by.
struct Losses {
  Node each;
  Node count;
};

Losses unweighted(const Node& each) { return {each, size_value(numel(each.shape()))}; }

Node combine(const Losses& losses, Reduction reduction, DType dtype) {
  if (reduction == Reduction::None) return prim::cast(losses.each, dtype);
  const Node total = sum(losses.each, std::nullopt, false);
  return prim::cast(reduction == Reduction::Sum ? total : total / losses.count, dtype);
}

// The inputs are x and the labels, and the attribute is the axis of classes. Unlike a gather's
// gradient, which scatters into zeros, this one fuses with what follows it.
Node pick_gradient(const Node& y, const Node& dy, size_t) {
  const Node& labels = y.source(2);
  const Node classes = prim::iota(y.source(1).shape(), static_cast<int>(y.arg(0)));
  return where(eq(prim::cast(classes, labels.dtype()), labels), dy, number(0));
}

bool pick_fits(const Node& y) {
  if (y.sources().size() != 3 || y.args().size() != 1 || y.source(1).rank() != y.rank()) {
    return false;
  }
  Shape shape = y.source(1).shape();
  shape[y.arg(0)] = 1;
  return y.source(1).dtype() == y.dtype() && shape == y.shape() &&
         is_integer(y.source(2).dtype()) && y.source(2).shape() == shape;
}
const Composite pick_composite("pick", pick_gradient, pick_fits);

// The element of each label along the axis, and 0 for a label of -1.
Node pick(const Node& x, int axis, const Node& labels) {
  const Node index = prim::cast(maximum(labels, integer(0)), DType::Int64);
  const Node picked = prim::keep_where(ge(labels, integer(0)), prim::gather(x, axis, index));
  return pick_composite(picked, {x, labels}, {axis});
}

// The labels, with -1 for those ignored. The loss and its gradient both select by this node, so
// both report a label out of range.
Node checked_labels(const Node& target, const Sym& classes, std::optional<int64_t> ignore_index) {
  const Node in_range = bitwise_and(ge(target, integer(0)), lt(target, size_value(classes)));
  const Node labels = prim::cast(target, index_dtype(classes));
  if (!ignore_index) return checked(labels, in_range, Check::Label);
  const Node ignored = eq(target, integer(*ignore_index));
  return checked(prim::where(ignored, prim::like(labels, -1), labels),
                 bitwise_or(ignored, in_range), Check::Label);
}

// The classes' weights, repeated over the shape of `log_p`. Null stays null.
Node class_weights(const Node& weight, const Node& log_p, int axis) {
  if (!weight) return weight;
  if (weight.shape() != Shape{log_p.dim(axis)}) {
    fail(Code::Shape, "the weight has shape ", weight.shape(), ", but there are ", log_p.dim(axis),
         " classes");
  }
  return spread_along(prim::cast(weight, log_p.dtype()), axis, log_p.shape());
}

Node weighted(const Node& x, const Node& weight) { return weight ? x * weight : x; }

Losses against_probabilities(const Node& log_p, Node target, const Node& weight, int axis,
                             const Scoring& how) {
  require_float(target.dtype(), "a target of the logits' shape");
  if (how.ignore_index.value_or(-1) >= 0) {
    fail(Code::Argument, "ignore_index applies to labels, not to probabilities");
  }
  target = widened(target);
  if (how.smoothing) {
    target = target * (number(1) - how.smoothing) + how.smoothing / size_value(log_p.dim(axis));
  }
  const Node terms = weighted(log_p * target, class_weights(weight, log_p, axis));
  return unweighted(neg(sum(terms, Ints{axis}, false)));
}

Losses against_labels(const Node& log_p, const Node& target, const Node& weight, int axis,
                      const Scoring& how) {
  const Shape samples = without_axes(log_p.shape(), {axis});
  if (target.shape() != samples) {
    fail(Code::Shape, "the scores ", log_p.shape(), " need labels ", samples, ", not ",
         target.shape());
  }
  require_integer(target.dtype(), "the labels");
  const Sym& classes = log_p.dim(axis);
  const Node labels = checked_labels(unsqueeze(target, axis), classes, how.ignore_index);
  const Node counted = ge(labels, integer(0));
  const Node weights = class_weights(weight, log_p, axis);
  const Node own_weight = weight ? pick(weights, axis, labels) : Node();

  Node score = weighted(pick(log_p, axis, labels), own_weight);
  if (how.smoothing) {
    const Node all = prim::reduce(Op::Add, weighted(log_p, weights), {axis});
    score = score * (number(1) - how.smoothing) + all * (how.smoothing / size_value(classes));
  }
  const Node shares = weight ? own_weight : prim::cast(counted, index_dtype(numel(samples)));
  return {prim::reshape(prim::keep_where(counted, neg(score)), samples),
          sum(shares, std::nullopt, false)};
}

void check_scores(const Node& x, const char* role) {
  require_float(x.dtype(), role);
  if (x.rank() == 0) fail(Code::Shape, role, " have no axis of classes");
}

int class_axis(const Node& x) { return x.rank() == 1 ? 0 : 1; }

// An operand of a binary loss, in the dtype of x. Broadcasting x too would hide the mistake of
// comparing a column with a vector.
Node beside(const Node& operand, const Node& x, const char* role) {
  if (!operand) return operand;
  require_broadcast(operand.shape(), role, x.shape(), "the input");
  return conform(operand, x.dtype(), x.shape());
}

// Of the probability p, and of its complement.
std::pair<Node, Node> bounded_logarithms(const Node& p) {
  return {maximum(log(p), number(least_logarithm)),
          maximum(log1p(neg(p)), number(least_logarithm))};
}

// The inputs are the probabilities and the targets.
Node binary_entropy_gradient(const Node& y, const Node& dy, size_t input) {
  const Node& p = y.source(1);
  if (input == 0) {
    return dy * (p - y.source(2)) / maximum(p * (number(1) - p), number(least_variance));
  }
  const auto [positive, negative] = bounded_logarithms(p);
  return dy * (negative - positive);
}

const Composite binary_entropy_composite("binary_crossentropy", binary_entropy_gradient,
                                         has_inputs<2>);

}  // namespace

Node cross_entropy(const Node& logits, const Node& target, const Node& weight, const Scoring& how) {
  check_scores(logits, "the logits");
  const int axis = class_axis(logits);
  const Shape samples = without_axes(logits.shape(), {axis});
  if (target.shape() != samples && target.shape() != logits.shape()) {
    fail(Code::Shape, "logits ", logits.shape(), " need labels ", samples, " or probabilities ",
         logits.shape(), ", not ", target.shape());
  }
  const Node log_p = log_softmax(widened(logits), axis);
  const Losses losses = target.shape() == samples
                            ? against_labels(log_p, target, weight, axis, how)
                            : against_probabilities(log_p, target, weight, axis, how);
  return combine(losses, how.reduction, logits.dtype());
}

Node sparse_categorical_crossentropy(const Node& logits, const Node& labels, const Scoring& how) {
  check_scores(logits, "the logits");
  const Node log_p = log_softmax(widened(logits), -1);
  return combine(against_labels(log_p, labels, {}, logits.rank() - 1, how), how.reduction,
                 logits.dtype());
}

Node nll_loss(const Node& x, const Node& labels, const Node& weight, const Scoring& how) {
  check_scores(x, "the log-probabilities");
  return combine(against_labels(widened(x), labels, weight, class_axis(x), how), how.reduction,
                 x.dtype());
}

Node binary_crossentropy(const Node& x, const Node& target, const Node& weight,
                         Reduction reduction) {
  require_float(x.dtype(), "the probabilities");
  const Node p = widened(x);
  const Node t = beside(target, p, "the target");
  const auto [positive, negative] = bounded_logarithms(p);
  const Node each = binary_entropy_composite((t - number(1)) * negative - t * positive, {p, t});
  return combine(unweighted(weighted(each, beside(weight, p, "the weight"))), reduction, x.dtype());
}

Node binary_crossentropy_logits(const Node& logits, const Node& target, const Node& weight,
                                const Node& pos_weight, Reduction reduction) {
  const Node x = widened(logits);
  const Node t = beside(target, x, "the target");
  // log(1 - sigmoid(x)) is logsigmoid(x) - x, so one logarithm serves both parts.
  Node log_p = logsigmoid(x);
  if (pos_weight) {
    log_p = log_p * ((beside(pos_weight, x, "pos_weight") - number(1)) * t + number(1));
  }
  const Node each = weighted((number(1) - t) * x - log_p, beside(weight, x, "the weight"));
  return combine(unweighted(each), reduction, floating(logits.dtype()));
}

}  // namespace tg::ops
