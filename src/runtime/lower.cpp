#include "runtime/lower.h"

#include "ir/traverse.h"
#include "ir/variable.h"
#include "ops/ops.h"

namespace tg {

Node inline_body(const Node& body, const std::function<Node(size_t)>& argument) {
  return transform(std::span(&body, 1), [&](const Node& node) {
    return node.op() == Op::Param ? argument(node.arg(0)) : node;
  })[0];
}

Node Lowering::add_scalar(DType dtype, Range range, int64_t bits, const std::string& name) {
  scalars_.push_back(bits);
  return free_variable(std::ssize(scalars_) - 1, dtype, range, name);
}

int Lowering::add_input(const ValuePtr& value) {
  const auto [entry, fresh] = indices_.try_emplace(value.get(), static_cast<int>(inputs_.size()));
  if (!fresh) return entry->second;
  inputs_.push_back(value);
  const Type& type = value->type;
  Node node = type.held_as(entry->second);
  if (!value->strides.empty()) {
    node = ops::strided(node, type.shape, 0, {value->strides.begin(), value->strides.end()});
  }
  nodes_.emplace(value.get(), std::move(node));
  return entry->second;
}

int Lowering::input_index(const Value& value) const {
  const auto found = indices_.find(&value);
  return found == indices_.end() ? no_donor : found->second;
}

// With the one before it as a source, no two are the same node, and none can overtake another.
Node Lowering::inline_collective(const Value& value) {
  return transform(std::span(&value.body, 1), [&](const Node& node) {
    if (node.op() == Op::Param) return node_of(*value.inputs[node.arg(0)]);
    if (node.op() != Op::Collective) return node;
    Nodes sources = node.sources();
    if (last_collective_) sources.push_back(last_collective_);
    return last_collective_ = with_sources(node, std::move(sources));
  })[0];
}

void Lowering::add(const ValuePtr& value) {
  if (has(*value)) return;
  const bool number = value->body && value->inputs.empty() && value->type.weak != DType::Void;
  if (number) {
    nodes_.emplace(value.get(), value->body);
  } else if (value->scalar) {
    nodes_.emplace(value.get(), add_scalar(value->scalar->dtype, {}, value->scalar->bits));
  } else if (value->buffer || !value->body) {
    add_input(value);
  } else if (value->collective) {
    nodes_.emplace(value.get(), inline_collective(*value));
  } else {
    Node node = inline_body(value->body, [&](size_t i) { return node_of(*value->inputs[i]); });
    if (value->boundary) node = convert(Op::Contiguous, node, node.dtype());
    nodes_.emplace(value.get(), std::move(node));
  }
}

void Lowering::add_all(std::span<const ValuePtr> roots) {
  const auto enter = [&](const Value& value) { return value.is_lazy() && !has(value); };
  for (const ValuePtr* value : values_in_order(roots, enter)) add(*value);
}

Function Lowering::finish(std::vector<Output> outputs) {
  Nodes roots = roots_of(outputs);
  NodeMap<Node> freed;
  for (const Node& variable : variables_of(roots)) {
    if (!is_bound(variable)) continue;
    freed[variable] =
        add_scalar(DType::Int64, variable.range(), bound_value(variable), variable.name());
  }
  if (!freed.empty()) roots = substitute(roots, freed);
  for (size_t i = 0; i < roots.size(); ++i) outputs[i].node = roots[i];
  return {std::move(outputs), {}, {}};
}

}  // namespace tg
