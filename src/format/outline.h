// The graph behind a handle, with its names and kernels, and that as JSON and DOT.
#pragma once

#include <optional>
#include <string>

#include "runtime/graph.h"

namespace tg {

class Jit;
class Plan;

struct Outline {
  struct Named {
    std::string name;
    Node node;
  };
  struct Kernel {
    std::string name;
    Nodes nodes;
    std::vector<size_t> sources;
  };

  std::vector<Named> inputs;
  std::vector<Named> state;
  std::vector<Named> outputs;
  std::vector<Named> updates;                  // the new values of what a JIT writes
  std::optional<std::vector<Kernel>> kernels;  // nothing until it is scheduled

  // Each once, sources first.
  Nodes nodes() const;
};

Outline outline_of(const TensorPtr& tensor);
Outline outline_of(const Graph& graph);
Outline outline_of(const Plan& plan);
Outline outline_of(const Jit& jit);

// A node's args, with those that encode an operation or a value apart.
struct Attributes {
  std::string reduction;
  std::string value;
  Ints args;
};
Attributes attributes_of(const Node& node);

// docs/view.md describes both.
std::string outline_json(const Outline& outline);
std::string outline_dot(const Outline& outline);

}  // namespace tg
