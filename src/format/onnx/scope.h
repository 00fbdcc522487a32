// Runs a graph's operators on nodes.
#pragma once

#include <unordered_map>

#include "format/onnx/constants.h"
#include "format/onnx/idioms.h"
#include "format/onnx/model.h"

namespace tg::onnx {

// What the scopes of one import share.
struct Translation {
  Translation(const Device& device, Budget& shared) : budget(shared), leaves(device, shared) {}

  Budget& budget;
  Leaves leaves;
  Idioms idioms;
  // How far it has come, and the operands of the operator that began last.
  int64_t operators_done = 0;
  Nodes operands;
  // Those of them that it has read as lists of sizes, such as the target of a Reshape.
  std::vector<Shape> lists;
};

// The values of one run of one graph, by name. A sequence is an Op::Group of its tensors.
class Scope {
 public:
  explicit Scope(Translation& translation, const Scope* outer = nullptr)
      : translation_(translation), outer_(outer) {}

  Translation& translation() const { return translation_; }
  void define(Name name, Node value) { values_[name] = std::move(value); }
  // Gives the outputs. The inputs have been defined, and so may initializers have been.
  Nodes run(const GraphProto& graph);

 private:
  const Node& value_of(Name name) const;
  void run(const NodeProto& node);

  Translation& translation_;
  const Scope* outer_;
  std::unordered_map<Name, Node> values_;
};

}  // namespace tg::onnx
