#include "runtime/routine.h"

#include <algorithm>

#include "base/error.h"
#include "ir/traverse.h"
#include "ir/variable.h"
#include "ops/ops.h"
#include "runtime/access.h"
#include "runtime/execution/function_checks.h"

namespace tg {

std::shared_ptr<Routine> Routine::of(ContextPtr context, Function function, Ints scalars) {
  auto routine = std::make_shared<Routine>();
  NodeMap<Node> numbered;
  for (const Node& input : params_of(function)) {
    numbered[input] = routine->inputs_.emplace_back(
        param(std::ssize(routine->inputs_), input.dtype(), input.shape(), input.device()));
  }
  for (const Output& output : function.outputs) {
    routine->function_.outputs.push_back({substitute(output.node, numbered), output.device});
  }
  routine->context_ = std::move(context);
  routine->scalars_ = std::move(scalars);
  return routine;
}

std::shared_ptr<Routine> Routine::checked(ContextPtr context, Function function, Ints scalars,
                                          StoredCode code) {
  check_scalars(function, {}, scalars, 0);
  AccessGuard(function).check(scalars);
  const Nodes inputs = params_of(function);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].arg(0) != static_cast<int64_t>(i)) {
      fail(Code::Format, "the program's inputs are not numbered in order");
    }
  }
  auto routine = of(std::move(context), std::move(function), std::move(scalars));
  routine->stored_code_ = std::move(code);
  return routine;
}

std::shared_ptr<Executable> Routine::executable() const {
  return executable_ ? executable_ : executable_for(*context_, function_);
}

Type Routine::type_of(const Node& node, int device) const {
  Type type = {node.dtype(), {}, device};
  for (const Sym& size : node.shape()) type.shape.emplace_back(evaluate(size, scalars_));
  ops::check_shape(type.shape);
  return type;
}

std::vector<Type> Routine::input_types() const {
  std::vector<Type> types;
  for (const Node& input : inputs_) types.push_back(type_of(input, input.device()));
  return types;
}

std::vector<Type> Routine::output_types() const {
  std::vector<Type> types;
  for (const Output& output : function_.outputs) {
    types.push_back(type_of(output.node, output.device));
  }
  return types;
}

Tensors Routine::run(const Tensors& inputs, size_t outputs) const {
  if (active_recorder(*context_) != nullptr) {
    fail(Code::Jit, "a program can't be run during a capture");
  }
  if (inputs.size() != inputs_.size() || outputs != function_.outputs.size()) {
    fail(Code::Argument, "the program has ", inputs_.size(), " inputs and ",
         function_.outputs.size(), " outputs, not ", inputs.size(), " and ", outputs);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]->context() != context_) {
      fail(Code::Device, "input ", i, " belongs to another context than the program");
    }
    const Type wanted = type_of(inputs_[i], inputs_[i].device());
    const Type given = inputs[i]->type();
    const auto refuse = [&](Code code) {
      fail(code, "input ", i, " must be ", wanted, ", not ", given);
    };
    if (given.device != wanted.device) refuse(Code::Device);
    if (given.dtype != wanted.dtype) refuse(Code::DType);
    if (!std::ranges::equal(given.shape, wanted.shape, {}, known_value, known_value)) {
      refuse(Code::Shape);
    }
  }
  const std::vector<Elements> elements = elements_of(inputs);
  Arguments arguments;
  arguments.scalars = scalars_;
  for (const Elements& input : elements) arguments.inputs.push_back(input.data);
  Tensors results;
  for (Type& type : output_types()) {
    BufferPtr buffer = context_->allocate(bytes_of(type), type.device);
    arguments.outputs.push_back(buffer->data());
    results.push_back(Tensor::make(context_, data_value(std::move(type), std::move(buffer))));
  }
  executable()->run(*context_, arguments);
  return results;
}

const Routine& ProgramView::whole() const {
  if (routine) return *routine;
  fail(Code::Unsupported, "kernel ", name, " works on memory that only its schedule lays out: use ",
       "the schedule or the JIT that it is a part of");
}

}  // namespace tg
