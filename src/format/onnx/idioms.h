// Exporters spell attention, the normalisations and GELU out in simpler operators. Finding them
// again gives an imported model the kernels and the stable gradients of a native one.
#pragma once

#include "format/onnx/model.h"
#include "ir/traverse.h"

namespace tg::onnx {

// The operator that gave a node.
struct Derivation {
  Name op_type;
  Nodes operands;
};

class Idioms {
 public:
  // Notes how `result` came about. If it completes an idiom, gives that in its place.
  Node recognise(Name op_type, const Nodes& operands, const Node& result);

 private:
  NodeMap<Derivation> derivations_;
};

}  // namespace tg::onnx
