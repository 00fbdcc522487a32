// Updates parameters from their gradients. A rule gives the formulas; this keeps the state.
#pragma once

#include "runtime/named_tensors.h"

namespace tg {

struct UpdateRule;

class Optimizer {
 public:
  Optimizer(const Tensors& parameters, double learning_rate, UpdateRule rule);
  // A group, which shares its members' state.
  explicit Optimizer(const std::vector<std::shared_ptr<Optimizer>>& members);

  // Refuses a group.
  const TensorPtr& learning_rate() const;
  // Its own tensors, which are live.
  NamedTensors state() const;
  void zero_grad() const;
  void step() const;
  // Assigns what a step would, and gives those tensors without realizing them.
  NamedTensors schedule_step() const;

 private:
  struct Part;
  struct Step;
  Step next_step() const;

  // A group has the parts of all its members, and so groups of groups need no recursion.
  struct NamedPart {
    std::string prefix;  // of the names of its state; empty outside a group
    std::shared_ptr<const Part> part;
  };
  std::vector<NamedPart> parts_;
};

}  // namespace tg
