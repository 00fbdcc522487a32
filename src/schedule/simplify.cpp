// The pass that rewrites a graph before it is cut into kernels.
#include <algorithm>

#include "ir/rules.h"
#include "ir/sym.h"
#include "ir/traverse.h"
#include "schedule/collective.h"
#include "schedule/passes.h"
#include "schedule/summed_pads.h"
#include "schedule/transposed_convolution.h"

namespace tg {
namespace {

// Each element of a Cat tests every piece, so a wide one is built as a tree of narrow ones.
constexpr size_t widest_cat = 8;

Node cat_of(Nodes pieces, int64_t axis) {
  if (pieces.size() == 1) return pieces[0];
  Shape shape = pieces[0].shape();
  for (size_t i = 1; i < pieces.size(); ++i) shape[axis] = shape[axis] + pieces[i].dim(axis);
  const DType dtype = pieces[0].dtype();
  return Node({.op = Op::Cat,
               .dtype = dtype,
               .shape = shape,
               .sources = std::move(pieces),
               .args = {axis}});
}

Node narrow_cat(const Node& cat) {
  Nodes pieces = cat.sources();
  while (pieces.size() > widest_cat) {
    Nodes groups;
    for (size_t first = 0; first < pieces.size(); first += widest_cat) {
      const auto part =
          std::span(pieces).subspan(first, std::min(widest_cat, pieces.size() - first));
      const Node joined = cat_of({part.begin(), part.end()}, cat.arg(0));
      groups.push_back(convert(Op::Contiguous, joined, joined.dtype()));
    }
    pieces = std::move(groups);
  }
  return with_sources(cat, std::move(pieces));
}

// The node, computed in a wider float and rounded once.
Node computed_in(DType dtype, const Node& node) {
  NodeFields wide = node.fields();
  wide.dtype = dtype;
  for (Node& source : wide.sources) {
    if (source.dtype() == node.dtype()) source = convert(Op::Cast, source, dtype);
  }
  return convert(Op::Cast, Node(std::move(wide)), node.dtype());
}

Node widen_half(const Node& node) {
  return is_half(node.dtype()) ? computed_in(DType::Float32, node) : node;
}

// Where many values may land in one place, float32 would lose them. Widening costs little then.
Node widen_scatter(const Node& node) {
  constexpr int64_t longest_narrow_sum = 16;
  const auto combination = static_cast<Op>(node.arg(1));
  if (combination == Op::Copy) return node;
  const int64_t values = node.source(2).dim(node.arg(0)).max();
  const bool crowded = values > longest_narrow_sum && values >= node.dim(node.arg(0)).max();
  return crowded && combination == Op::Add && is_float(node.dtype()) &&
                 node.dtype() != DType::Float64
             ? computed_in(DType::Float64, node)
             : widen_half(node);
}

// Kernels have no loop for an axis of size 1.
Node legal_scan(const Node& node) {
  if (node.dim(node.arg(0)).max() > 1) return widen_half(node);
  if (node.sources().size() == 1) return node.source(0);
  return elementwise(Op::MulAdd,
                     {node.source(0), constant({node.dtype(), 0}, node.shape()), node.source(1)});
}

// What the later passes rely on, whether or not simplification is on.
Node legalize(const Node& node) {
  // Even an empty one takes place, since another rank's may not be empty.
  if (node.op() == Op::Collective) return collective_on_host(node);
  if (node.op() != Op::Param && numel(node.shape()) == 0) {
    return constant({node.dtype(), 0}, node.shape());
  }
  switch (node.op()) {
    case Op::Composite:
    case Op::Detach: return node.source(0);
    case Op::Weak: return convert(Op::Cast, node.source(0), node.dtype());
    case Op::Copy: {
      const int from = node.source(0).device();
      return from == no_device || from == node.device() ? node.source(0) : node;
    }
    case Op::Cat: return narrow_cat(node);
    case Op::Reduce:
    case Op::Fold:
    case Op::Contract: return widen_half(node);
    case Op::Scatter: return widen_scatter(node);
    case Op::Scan: return legal_scan(node);
    case Op::Sort:
      return node.source(0).dim(node.arg(0)).max() > 1 ? node
                                                       : constant({node.dtype(), 0}, node.shape());
    default: return node;
  }
}

Node simplify_movement(const Node& node) {
  const Node& x = node.source(0);
  if (x.op() == Op::Const) return constant(value_of(x), node.shape());
  if (node.op() == Op::Permute) return std::ranges::is_sorted(node.args()) ? x : node;
  if (node.op() == Op::Reshape && x.op() == Op::Reshape) {
    return x.source(0).shape() == node.shape() ? x.source(0) : with_sources(node, {x.source(0)});
  }
  return (node.op() == Op::Reshape || node.op() == Op::Expand) && x.shape() == node.shape() ? x
                                                                                            : node;
}

Node improve(const Node& node) {
  switch (node.op()) {
    case Op::Reshape:
    case Op::Permute:
    case Op::Expand:
    case Op::Slice:
    case Op::Window: return simplify_movement(node);
    case Op::Fold: return as_transposed_convolution(node);
    case Op::Contiguous: {
      const Op inner = node.source(0).op();
      const bool stored = inner == Op::Contiguous || inner == Op::Update || inner == Op::Copy;
      return stored ? node.source(0) : node;
    }
    case Op::Cast:
      return node.source(0).dtype() == node.dtype() ? node.source(0) : fold_constants(node);
    default:
      return is_elementwise(node.op()) ? apply_rules(fold_constants(node), builtin_rules()) : node;
  }
}

}  // namespace

std::vector<Output> simplify(std::vector<Output> outputs, bool apply_algebra) {
  Nodes roots = roots_of(outputs);
  size_t pads = 0;
  roots = transform(roots, [&](const Node& node) {
    pads += node.op() == Op::Pad ? 1 : 0;
    const Node legal = legalize(node);
    // A source that takes the node's place has been improved already.
    const bool is_source = !node.sources().empty() && legal == node.source(0);
    return apply_algebra && !is_source ? improve(legal) : legal;
  });
  if (apply_algebra && pads >= least_summed_pads) {
    roots = join_summed_pads(roots, [](Nodes pieces, int64_t axis) {
      return pieces.size() == 1 ? pieces[0] : narrow_cat(cat_of(std::move(pieces), axis));
    });
  }
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i].node = roots[i];
  return outputs;
}

}  // namespace tg
