#include "train/optimizer.h"

#include <cmath>
#include <unordered_set>

#include "base/error.h"
#include "ops/ops.h"
#include "runtime/assign.h"
#include "runtime/create.h"

namespace tg {

Optimizer::Optimizer(const Tensors& parameters, double learning_rate, UpdateRule rule)
    : rule_(std::move(rule)) {
  const Device device = common_device(parameters);
  if (!std::isfinite(learning_rate) || learning_rate < 0) {
    fail(Code::Argument, "the learning rate must be finite and not negative, not ", learning_rate);
  }
  std::unordered_set<const Tensor*> seen;
  for (const TensorPtr& parameter : parameters) {
    const Type type = parameter->type();
    if (!is_float(type.dtype)) {
      fail(Code::DType, "parameter ", seen.size(), " is ", type.visible_dtype(), ", not a float");
    }
    if (!seen.insert(parameter.get()).second) {
      fail(Code::Argument, "parameter ", seen.size(), " is the same tensor as an earlier one");
    }
    check_writable(*parameter);
    Entry& entry = entries_.emplace_back(Entry{parameter, {}, nullptr});
    for (size_t i = 0; i < rule_.state_names.size(); ++i) {
      entry.state.push_back(zeros(device, type.visible_dtype(), type.shape));
    }
    if (rule_.counts_steps) entry.steps = zeros(device, DType::Int64, {});
  }
  const auto rate = static_cast<float>(learning_rate);
  learning_rate_ =
      from_data(device, DType::Float32, {}, reinterpret_cast<const std::byte*>(&rate), sizeof rate);
  for (const TensorPtr& parameter : parameters) parameter->mark(true);
}

NamedTensors Optimizer::state() const {
  NamedTensors all = {{"learning_rate"}, {learning_rate_}};
  for (size_t i = 0; i < entries_.size(); ++i) {
    const auto add = [&](const std::string& name, const TensorPtr& tensor) {
      all.names.push_back(concat(i, ".", name));
      all.tensors.push_back(tensor);
    };
    for (size_t k = 0; k < rule_.state_names.size(); ++k) {
      add(rule_.state_names[k], entries_[i].state[k]);
    }
    if (entries_[i].steps) add("step", entries_[i].steps);
  }
  return all;
}

void Optimizer::zero_grad() const {
  for (const Entry& entry : entries_) write_slot(entry.parameter->gradient_slot(), nullptr);
}

void Optimizer::step() const {
  const int device = learning_rate_->device_index();
  Assignments assignments;
  for (const Entry& entry : entries_) {
    ValuePtr gradient = read_slot(entry.parameter->gradient_slot());
    if (!gradient) continue;
    Values inputs = {entry.parameter->value(), std::move(gradient), learning_rate_->value()};
    for (const TensorPtr& state : entry.state) inputs.push_back(state->value());
    for (const double setting : rule_.settings) inputs.push_back(weak_float(setting, device));
    if (entry.steps) inputs.push_back(entry.steps->value());
    Nodes nodes;
    for (const ValuePtr& input : inputs) nodes.push_back(input->type.seen_as(std::ssize(nodes)));

    const Node steps = entry.steps ? ops::add(nodes.back(), ops::integer(1)) : Node();
    const std::span<const Node> rest = std::span(nodes).subspan(3);
    Nodes results = rule_.update({nodes[0], nodes[1], ops::cast(nodes[2], nodes[1].dtype()),
                                  steps ? ops::cast(steps, DType::Float64) : Node(),
                                  rest.first(rule_.state_names.size()),
                                  rest.subspan(rule_.state_names.size(), rule_.settings.size())});
    Tensors targets = {entry.parameter};
    targets.insert(targets.end(), entry.state.begin(), entry.state.end());
    if (steps) {
      targets.push_back(entry.steps);
      results.push_back(steps);
    }
    for (size_t i = 0; i < targets.size(); ++i) {
      assignments.emplace_back(targets[i], derived_value(ops::detach(results[i]), inputs, device));
    }
  }
  if (assignments.empty()) {
    fail(Code::Argument, "no parameter holds a gradient: call tg_backward first");
  }
  assign_now(std::move(assignments));
}

}  // namespace tg
