// The formulas of the optimizers, as graph builders.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "ir/node.h"

namespace tg {

struct UpdateRule {
  // The first three and the state are float32, or float64 if the parameter is.
  struct Operands {
    Node parameter;
    Node gradient;
    Node learning_rate;
    Node steps;                      // that this parameter has taken, with this one, as a float64
    std::span<const Node> state;     // of the parameter's shape, and zeros at the start
    std::span<const Node> settings;  // weak scalars
  };

  std::vector<std::string> state_names = {};  // as PyTorch has them
  bool counts_steps = false;
  std::vector<double> settings;
  // Gives the new parameter, and then its new state.
  std::function<Nodes(const Operands&)> update;
};

UpdateRule sgd_rule(const char* options);
UpdateRule lars_rule(const char* options);
UpdateRule adam_rule(const char* options);
UpdateRule adamw_rule(const char* options);
UpdateRule lamb_rule(const char* options);
UpdateRule muon_rule(const char* options);

}  // namespace tg
