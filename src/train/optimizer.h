// Updates parameters from their gradients. A rule gives the formulas; this keeps the state.
#pragma once

#include <functional>
#include <span>

#include "runtime/graph.h"

namespace tg {

struct UpdateRule {
  struct Operands {
    Node parameter;
    Node gradient;
    Node learning_rate;
    Node steps;                      // that this parameter has taken, with this one, as a float64
    std::span<const Node> state;     // tensors like the parameter, which start as zeros
    std::span<const Node> settings;  // weak scalars
  };

  Names state_names = {};  // as PyTorch has them
  bool counts_steps = false;
  std::vector<double> settings;
  // Gives the new parameter, and then its new state.
  std::function<Nodes(const Operands&)> update;
};

UpdateRule sgd_rule(const char* options);
UpdateRule adam_rule(const char* options);

class Optimizer {
 public:
  Optimizer(const Tensors& parameters, double learning_rate, UpdateRule rule);

  const TensorPtr& learning_rate() const { return learning_rate_; }
  // Its own tensors, which are live.
  NamedTensors state() const;
  void zero_grad() const;
  void step() const;

 private:
  struct Entry {
    TensorPtr parameter;
    Tensors state;
    TensorPtr steps;  // null if the rule counts none
  };

  UpdateRule rule_;
  std::vector<Entry> entries_;
  TensorPtr learning_rate_;
};

}  // namespace tg
