// Along one axis, out[o * step + k * dilation] += a[o] * b[k]. With g = gcd(step, dilation), taps
// that lie step / g apart reach the same outputs from positions dilation / g apart. So write
// k = phase + j * (step / g) and q = o + j * (dilation / g), sum over j in a contraction, and fold
// what is left, in which each output has only one (q, phase).
#include "schedule/transposed_convolution.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/checked.h"
#include "ir/sym.h"

namespace tg {
namespace {

// Padding adds products with zeros. Past this many times the work, storing the sums over the
// channels is faster, unless they are short: storing one and folding it costs this many products.
constexpr double most_work = 2.0;
constexpr double products_per_store = 16;

struct Operand {
  Node node;
  Ints labels;

  std::optional<int64_t> axis_of(int64_t label) const {
    const auto found = std::ranges::find(labels, label);
    return found == labels.end() ? std::nullopt : std::optional(found - labels.begin());
  }
};

struct FoldedAxis {
  int64_t result_axis;  // of q; the phases are where the taps were
  int64_t tap_axis;
  int64_t in_a;
  int64_t in_b;
  int64_t taps;
  int64_t tap_period;
  int64_t position_period;

  int64_t most_terms() const { return ceil_div(taps, tap_period); }
  int64_t margin() const { return checked_mul(most_terms() - 1, position_period); }
};

Node resized(Op op, const Node& x, int64_t axis, const Sym& size, const Sym& offset, int64_t arg) {
  Shape shape = x.shape();
  shape[axis] = size;
  return Node({.op = op,
               .dtype = x.dtype(),
               .shape = std::move(shape),
               .sources = {x, offset.node()},
               .args = {axis, arg}});
}

// Windows of `terms` elements, from `start` on, with the new axis labelled `label`.
Operand windows(Operand x, int64_t axis, int64_t start, const Sym& count, int64_t terms,
                int64_t dilation, int64_t label) {
  const Node part = resized(Op::Slice, x.node, axis, count + (terms - 1) * dilation, start, 1);
  Shape shape = part.shape();
  shape[axis] = count;
  shape.emplace_back(terms);
  x.node = Node({.op = Op::Window,
                 .dtype = part.dtype(),
                 .shape = std::move(shape),
                 .sources = {part},
                 .args = {axis, 1, dilation}});
  x.labels.push_back(label);
  return x;
}

// `a` is padded. Handles the first of `axes`, and recurses for the rest.
Node contract_phases(const Operand& a, const Operand& b, Shape shape,
                     std::span<const FoldedAxis> axes, int64_t label) {
  if (axes.empty()) {
    Ints labels = a.labels;
    labels.insert(labels.end(), b.labels.begin(), b.labels.end());
    return Node({.op = Op::Contract,
                 .dtype = a.node.dtype(),
                 .shape = std::move(shape),
                 .sources = {a.node, b.node},
                 .args = std::move(labels)});
  }
  const FoldedAxis& axis = axes.front();
  shape[axis.result_axis] = shape[axis.result_axis] + axis.margin();
  const auto group = [&](int64_t first, int64_t phases, int64_t terms) {
    const int64_t skip = (axis.most_terms() - terms) * axis.position_period;
    const Operand left =
        windows(a, axis.in_a, skip, shape[axis.result_axis], terms, axis.position_period, label);
    Operand right = windows(b, axis.in_b, first, phases, terms, axis.tap_period, label);
    right.node = resized(Op::Slice, right.node, right.node.rank() - 1, terms, terms - 1, -1);
    shape[axis.tap_axis] = phases;
    return contract_phases(left, right, shape, axes.subspan(1), label + 1);
  };
  const int64_t phases = std::min(axis.taps, axis.tap_period);
  const int64_t longer = axis.taps - (axis.most_terms() - 1) * axis.tap_period;
  Node first = group(0, longer, axis.most_terms());
  if (longer == phases) return first;
  Shape joined = first.shape();
  joined[axis.tap_axis] = phases;
  return Node({.op = Op::Cat,
               .dtype = first.dtype(),
               .shape = std::move(joined),
               .sources = {first, group(longer, phases - longer, axis.most_terms() - 1)},
               .args = {axis.tap_axis}});
}

// In each of a contraction's sums.
double terms_of(const Node& contraction, const Operand& operand) {
  double terms = 1;
  for (int axis = 0; axis < operand.node.rank(); ++axis) {
    if (operand.labels[axis] < contraction.rank()) continue;
    terms *= static_cast<double>(operand.node.dim(axis).max());
  }
  return terms;
}

// The axes, if only `a` has their positions and only `b` their taps.
std::optional<std::vector<FoldedAxis>> match(const Node& fold, const Operand& a, const Operand& b) {
  std::vector<FoldedAxis> axes;
  for (size_t i = 0; i < fold.args().size(); i += 3) {
    const int64_t position = fold.arg(i);
    const int64_t tap = fold.rank() + static_cast<int64_t>(i / 3);
    const Sym& taps = fold.source(0).dim(tap);
    const std::optional<int64_t> in_a = a.axis_of(position);
    const std::optional<int64_t> in_b = b.axis_of(tap);
    if (!in_a || !in_b || a.axis_of(tap) || b.axis_of(position) || !taps.is_constant()) {
      return std::nullopt;
    }
    const int64_t common = std::gcd(fold.arg(i + 1), fold.arg(i + 2));
    axes.push_back({position, tap, *in_a, *in_b, taps.constant(), fold.arg(i + 1) / common,
                    fold.arg(i + 2) / common});
  }
  return axes;
}

}  // namespace

Node as_transposed_convolution(const Node& fold) {
  const Node& products = fold.source(0);
  if (products.op() != Op::Contract) return fold;
  const auto middle = products.args().begin() + products.source(0).rank();
  Operand a = {products.source(0), {products.args().begin(), middle}};
  Operand b = {products.source(1), {middle, products.args().end()}};
  if (!match(fold, a, b)) std::swap(a, b);
  const std::optional<std::vector<FoldedAxis>> axes = match(fold, a, b);
  if (!axes) return fold;

  double work = 1;
  for (const FoldedAxis& axis : *axes) {
    if (axis.margin() == 0) continue;
    const Sym& size = a.node.dim(axis.in_a);
    work *= 1 + static_cast<double>(axis.margin()) / static_cast<double>(size.max());
    a.node = resized(Op::Pad, a.node, axis.in_a, size + 2 * axis.margin(), axis.margin(), 0);
  }
  if (work == 1 || work > std::max(most_work, products_per_store / terms_of(products, b))) {
    return fold;
  }
  const int64_t free_label =
      std::max<int64_t>(std::ranges::max(products.args()) + 1, products.rank());
  return with_sources(fold, {contract_phases(a, b, products.shape(), *axes, free_label)});
}

}  // namespace tg
