// What a call's arguments must have in common with a capture's for it to be replayed.
#pragma once

#include <optional>
#include <string>

#include "runtime/graph.h"

namespace tg {

struct DynamicAxis {
  size_t input = 0;
  int axis = 0;
  std::string name;
  Range range;
};

struct Signature {
  // Their variables are free, and numbered in order of first use.
  std::vector<ArgumentType> arguments;
  Nodes variables;
  // What each variable is in this call: a number, or a formula of the caller's own variables.
  Shape values;
};

Signature signature_of(const Tensors& arguments, std::span<const DynamicAxis> dynamic);
// The graph's own, without values.
Signature signature_of(const Graph& graph);
// Refuses arguments that the graph does not take.
Signature signature_of(const Graph& graph, const Tensors& arguments);

// Fills in the values of a capture's signature for these arguments, whose sizes may be plain
// numbers. Returns why they do not fit, or "" if they do.
std::string solve(Signature& signature, const Tensors& arguments, const Names& names);

// Throws Code::Jit, naming the first argument that differs. `names` may be empty.
[[noreturn]] void refuse_mismatch(std::span<const ArgumentType> captured, const Signature& given,
                                  const Names& names);

// Refuses the arguments that a replay would have to copy.
void check_strictly(const Tensors& arguments);

}  // namespace tg
