#include "train/optimizer.h"

#include <limits>
#include <unordered_set>

#include "base/error.h"
#include "base/undo.h"
#include "ops/ops.h"
#include "ops/promotion.h"
#include "runtime/access.h"
#include "runtime/assign.h"
#include "runtime/create.h"
#include "train/update_rules.h"

namespace tg {

struct Trainee {
  TensorPtr parameter;
  NamedTensors state;  // the rule's, and then the count of steps if it keeps one
};

namespace {

Trainee new_trainee(const TensorPtr& parameter, const UpdateRule& rule) {
  const Type type = parameter->type();
  const DType dtype = ops::widened(type.seen_as(0)).dtype();
  NamedTensors state = {rule.state_names, {}};
  while (state.tensors.size() < state.names.size()) {
    state.tensors.push_back(zeros(parameter->device(), dtype, type.shape));
  }
  if (rule.counts_steps) {
    state.names.emplace_back("step");
    state.tensors.push_back(zeros(parameter->device(), DType::Int64, {}));
  }
  return {parameter, std::move(state)};
}

// The new parameter, and then its new state.
Values updated(const Trainee& trainee, ValuePtr gradient, const UpdateRule& rule, ValuePtr rate) {
  const int device = rate->type.device;
  Values inputs = {trainee.parameter->value(), std::move(gradient), std::move(rate)};
  for (const TensorPtr& state : trainee.state.tensors) inputs.push_back(state->value());
  for (const double setting : rule.settings) inputs.push_back(weak_float(setting, device));
  Nodes nodes;
  for (const ValuePtr& input : inputs) nodes.push_back(input->type.seen_as(std::ssize(nodes)));

  const std::span state = std::span(nodes).subspan(3, trainee.state.tensors.size());
  const Node steps = rule.counts_steps ? ops::add(state.back(), ops::integer(1)) : Node();
  const Node parameter = ops::widened(nodes[0]);
  Nodes results = rule.update({.parameter = parameter,
                               .gradient = ops::widened(nodes[1]),
                               .learning_rate = ops::cast(nodes[2], parameter.dtype()),
                               .steps = steps ? ops::cast(steps, DType::Float64) : Node(),
                               .state = state.first(rule.state_names.size()),
                               .settings = std::span(nodes).last(rule.settings.size())});
  results[0] = ops::cast(results[0], nodes[0].dtype());
  if (steps) results.push_back(steps);
  Values values;
  for (const Node& result : results) {
    values.push_back(derived_value(ops::detach(result), inputs, device));
  }
  return values;
}

void check_parameters(const Tensors& parameters) {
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
  }
}

}  // namespace

// The parameters that share a rule and a learning rate.
struct Optimizer::Part {
  UpdateRule rule;
  TensorPtr learning_rate;
  std::vector<Trainee> trainees;
};

struct Optimizer::Step {
  Names names;
  Assignments assignments;
};

Optimizer::Optimizer(const Tensors& parameters, double learning_rate, UpdateRule rule) {
  const Device device = common_device(parameters);
  if (!(learning_rate >= 0 && learning_rate <= std::numeric_limits<float>::max())) {
    fail(Code::Argument, "the learning rate must be finite and not negative, not ", learning_rate);
  }
  check_parameters(parameters);
  auto part = std::make_shared<Part>();
  for (const TensorPtr& parameter : parameters) {
    part->trainees.push_back(new_trainee(parameter, rule));
  }
  part->rule = std::move(rule);
  const auto rate = static_cast<float>(learning_rate);
  part->learning_rate =
      from_data(device, DType::Float32, {}, reinterpret_cast<const std::byte*>(&rate), sizeof rate);
  parts_.push_back({"", std::move(part)});
  for (const TensorPtr& parameter : parameters) parameter->mark(true);
}

Optimizer::Optimizer(const std::vector<std::shared_ptr<Optimizer>>& members) {
  if (members.empty()) fail(Code::Argument, "no optimizers were given");
  std::unordered_set<const Tensor*> seen;
  for (size_t i = 0; i < members.size(); ++i) {
    for (const auto& [prefix, part] : members[i]->parts_) {
      parts_.push_back({concat(i, ".", prefix), part});
      common_context({parts_[0].part->learning_rate, part->learning_rate});
      for (const Trainee& trainee : part->trainees) {
        if (seen.insert(trainee.parameter.get()).second) continue;
        fail(Code::Argument, "optimizer ", i, " has a parameter that an earlier one has too");
      }
    }
  }
}

const TensorPtr& Optimizer::learning_rate() const {
  if (!parts_[0].prefix.empty()) {
    fail(Code::Argument, "a group has no learning rate: ask one of its members");
  }
  return parts_[0].part->learning_rate;
}

NamedTensors Optimizer::state() const {
  NamedTensors all;
  for (const auto& [prefix, part] : parts_) {
    all.names.push_back(prefix + "learning_rate");
    all.tensors.push_back(part->learning_rate);
    for (size_t i = 0; i < part->trainees.size(); ++i) {
      const NamedTensors& own = part->trainees[i].state;
      for (const std::string& name : own.names) all.names.push_back(concat(prefix, i, ".", name));
      all.tensors.insert(all.tensors.end(), own.tensors.begin(), own.tensors.end());
    }
  }
  return all;
}

void Optimizer::zero_grad() const {
  const Undo undo;
  for (const NamedPart& named : parts_) {
    for (const Trainee& trainee : named.part->trainees) {
      write_slot(trainee.parameter->gradient_slot(), nullptr);
    }
  }
}

Optimizer::Step Optimizer::next_step() const {
  Step step;
  for (const auto& [prefix, part] : parts_) {
    for (size_t i = 0; i < part->trainees.size(); ++i) {
      const Trainee& trainee = part->trainees[i];
      ValuePtr gradient = read_slot(trainee.parameter->gradient_slot());
      if (!gradient) continue;
      const Values values =
          updated(trainee, std::move(gradient), part->rule, part->learning_rate->value());
      step.names.push_back(concat(prefix, i, ".parameter"));
      step.assignments.emplace_back(trainee.parameter, values[0]);
      for (size_t k = 0; k < trainee.state.names.size(); ++k) {
        step.names.push_back(concat(prefix, i, ".", trainee.state.names[k]));
        step.assignments.emplace_back(trainee.state.tensors[k], values[k + 1]);
      }
    }
  }
  if (step.assignments.empty()) {
    fail(Code::Argument, "no parameter holds a gradient: call tg_backward first");
  }
  return step;
}

void Optimizer::step() const { assign_now(next_step().assignments); }

NamedTensors Optimizer::schedule_step() const {
  Step step = next_step();
  NamedTensors assigned = {std::move(step.names), {}};
  for (auto& [target, value] : step.assignments) {
    assign(target, std::move(value));
    assigned.tensors.push_back(target);
  }
  return assigned;
}

}  // namespace tg
