#include "runtime/narrow_weights.h"

#include <algorithm>

#include "base/lock.h"
#include "ops/ops.h"
#include "ops/quantize.h"
#include "runtime/access.h"
#include "runtime/lower.h"

namespace tg {
namespace {

// For each axis of a node, whether the elements along it may share a scale.
using Sharing = std::vector<bool>;

bool is_move(Op op) {
  return op == Op::Reshape || op == Op::Permute || op == Op::Expand || op == Op::Slice;
}

bool is_fixed(const Shape& shape) { return std::ranges::all_of(shape, &Sym::is_constant); }

// Numbers a graph's constants anew, each once.
class Constants {
 public:
  explicit Constants(const Graph& graph) : first_(graph.inputs.size()) {}

  Node node_of(const ValuePtr& value) {
    const auto [entry, fresh] = indices_.try_emplace(value.get(), first_ + values_.size());
    if (fresh) values_.push_back(value);
    return value->type.held_as(static_cast<int64_t>(entry->second));
  }

  // Puts `replacement(param, value)` in the place of each constant that the outputs use.
  void rebuild(Graph& graph, const std::function<Node(const Node&, const ValuePtr&)>& replacement) {
    graph.outputs = transform(graph.outputs, [&](const Node& node) {
      if (node.op() != Op::Param || std::cmp_less(node.arg(0), first_)) return node;
      return replacement(node, graph.constants[node.arg(0) - first_]);
    });
    graph.constants = values_;
  }

 private:
  size_t first_;
  Values values_;
  std::unordered_map<const Value*, size_t> indices_;
};

bool only_moves(const Value& value) {
  if (!value.is_lazy() || value.origin != Origin::Plain || value.inputs.size() != 1) return false;
  Node node = value.body;
  while (is_move(node.op())) node = node.source(0);
  return node.op() == Op::Param;
}

// Makes views part of the graph, so that a weight and its transpose are stored once.
void open_views(Graph& graph) {
  const Lock lock(graph.context->graph_mutex);
  Constants constants(graph);
  constants.rebuild(graph, [&](const Node&, ValuePtr value) {
    Nodes moves;
    for (; only_moves(*value); value = value->inputs[0]) moves.push_back(value->body);
    Node node = constants.node_of(value);
    for (; !moves.empty(); moves.pop_back()) {
      node = inline_body(moves.back(), [&](size_t) { return node; });
    }
    return node;
  });
}

// An axis spans the strides from its own up to that of the axis before it. One of the source shares
// scales if its span overlaps that of one of the result that does.
Sharing before_reshape(const Shape& source, const Shape& result, const Sharing& sharing) {
  const auto stride = [](const Shape& shape, size_t from) {
    return numel(Shape(shape.begin() + static_cast<ptrdiff_t>(from), shape.end())).constant();
  };
  Sharing before(source.size());
  for (size_t i = 0; i < source.size(); ++i) {
    for (size_t j = 0; j < result.size(); ++j) {
      const int64_t low = std::max(stride(source, i + 1), stride(result, j + 1));
      if (sharing[j] && low < std::min(stride(source, i), stride(result, j))) before[i] = true;
    }
  }
  return before;
}

// Follows an operand back through what keeps its values, and notes the Param that it comes from.
void note_use(Node node, Sharing sharing, NodeMap<Sharing>& uses) {
  for (; node.op() != Op::Param; node = node.source(0)) {
    if (node.op() == Op::Permute) {
      const Sharing after = sharing;
      for (size_t axis = 0; axis < after.size(); ++axis) sharing[node.arg(axis)] = after[axis];
    } else if (node.op() == Op::Reshape) {
      if (!is_fixed(node.shape()) || !is_fixed(node.source(0).shape())) return;
      sharing = before_reshape(node.source(0).shape(), node.shape(), sharing);
    } else if (!is_move(node.op()) && !(node.op() == Op::Cast && is_float(node.dtype()))) {
      return;
    }
  }
  uses.try_emplace(node, std::move(sharing));
}

// A product's scales can be applied after its sum if they are the same along the summed axes. A
// table gets one for each entry. The first product decides for a weight with several uses.
NodeMap<Sharing> find_weights(const Graph& graph) {
  NodeMap<Sharing> multiplied;
  NodeMap<Sharing> gathered;
  for (const Node& node : topological_order(graph.outputs)) {
    if (node.op() == Op::Gather) {
      Sharing sharing(node.rank(), true);
      sharing[node.arg(0)] = false;
      note_use(node.source(0), std::move(sharing), gathered);
    } else if (node.op() == Op::Contract) {
      size_t label = 0;
      for (const Node& operand : node.sources()) {
        Sharing sharing(operand.rank());
        for (auto&& summed : sharing) summed = node.arg(label++) >= node.rank();
        note_use(operand, std::move(sharing), multiplied);
      }
    }
  }
  multiplied.merge(gathered);
  return multiplied;
}

// The values as they are stored, then for int8 their scales.
Nodes stored_form(const Node& weight, const Sharing& sharing, DType storage) {
  if (storage != DType::Int8) return {ops::cast(weight, storage)};
  Ints shared;
  for (int axis = 0; axis < weight.rank(); ++axis) {
    if (sharing[axis]) shared.push_back(axis);
  }
  const Node scales = ops::quantization_scales(weight, shared);
  return {ops::quantize(weight, scales), scales};
}

Node restored(std::span<const Node> stored, DType dtype) {
  return ops::cast(stored.size() == 1 ? stored[0] : ops::dequantize(stored[0], stored[1]), dtype);
}

int64_t bytes_in(std::span<const Node> nodes) {
  int64_t bytes = 0;
  for (const Node& node : nodes) bytes += bytes_of({node.dtype(), node.shape()});
  return bytes;
}

// Computes the stored form. Empty if that is no smaller, or loses a value to NaN or infinity.
Tensors store(const TensorPtr& weight, const Sharing& sharing, DType storage) {
  const Type type = weight->type();
  if (bytes_in(stored_form(type.held_as(0), sharing, storage)) >= bytes_of(type)) return {};
  // Otherwise a marked weight would stay in memory, as history.
  const TensorPtr detached =
      tg::apply({weight}, [](std::span<const Node> in) { return ops::detach(in[0]); });
  const Tensors stored = apply_many(
      {detached}, [&](std::span<const Node> in) { return stored_form(in[0], sharing, storage); });
  realize(stored);
  const TensorPtr faithful = tg::apply(stored, [&](std::span<const Node> in) {
    return ops::all(ops::isfinite(restored(in, type.dtype)), std::nullopt, false);
  });
  return item(faithful) != 0 ? stored : Tensors();
}

}  // namespace

Graph narrow_weights(Graph graph, DType storage, int64_t min_elements) {
  // Named weights are frozen. Their Params follow the constants', so they keep their numbers.
  for (const TensorPtr& weight : graph.state.tensors) graph.constants.push_back(weight->value());
  graph.state = {};
  open_views(graph);
  const NodeMap<Sharing> weights = find_weights(graph);
  Constants constants(graph);
  constants.rebuild(graph, [&](const Node& param, const ValuePtr& value) {
    const bool wanted = weights.contains(param) && is_float(param.dtype()) && param.rank() > 1 &&
                        is_fixed(param.shape()) && numel(param.shape()).constant() >= min_elements;
    if (!wanted) return constants.node_of(value);
    Nodes stored;
    for (const TensorPtr& part :
         store(Tensor::make(graph.context, value), weights.at(param), storage)) {
      stored.push_back(constants.node_of(part->value()));
    }
    return stored.empty() ? constants.node_of(value) : restored(stored, param.dtype());
  });
  return graph;
}

}  // namespace tg
