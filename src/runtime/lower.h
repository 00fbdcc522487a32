// Joins the bodies of lazy values into one graph.
#pragma once

#include <functional>
#include <unordered_map>

#include "runtime/value.h"
#include "schedule/schedule.h"

namespace tg {

class Lowering {
 public:
  // Free variables keep their ids, which are below `reserved_scalars`.
  explicit Lowering(size_t reserved_scalars = 0) : scalars_(reserved_scalars) {}

  // Makes `value` the next Param, whatever it is, unless it is one already. Returns its index.
  int add_input(const ValuePtr& value);
  // Gives `value` a node, once its inputs have theirs. Realized values become Params. Collectives
  // will run in the order in which they are added.
  void add(const ValuePtr& value);
  // Adds the roots and all that they need.
  void add_all(std::span<const ValuePtr> roots);

  bool has(const Value& value) const { return nodes_.contains(&value); }
  const Node& node_of(const Value& value) const { return nodes_.at(&value); }
  // no_donor if it is no Param.
  int input_index(const Value& value) const;

  // Turns the bound variables in the outputs into scalars too.
  Function finish(std::vector<Output> outputs);

  const Values& inputs() const { return inputs_; }
  const Ints& scalars() const { return scalars_; }

 private:
  Node add_scalar(DType dtype, Range range, int64_t bits, const std::string& name = {});
  Node inline_collective(const Value& value);

  std::unordered_map<const Value*, Node> nodes_;
  std::unordered_map<const Value*, int> indices_;
  Values inputs_;
  Ints scalars_;
  Node last_collective_;
};

// The body with each Param replaced by the node of that index.
Node inline_body(const Node& body, const std::function<Node(size_t)>& argument);

}  // namespace tg
