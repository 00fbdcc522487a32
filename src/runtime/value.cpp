#include "runtime/value.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "base/checked.h"
#include "base/lock.h"
#include "base/recycle.h"
#include "ir/formula_size.h"
#include "ir/variable.h"
#include "ops/ops.h"
#include "runtime/context.h"

namespace tg {
namespace {

// The few numbers that are compiled into kernels, where rules can remove work with them.
bool is_special(const Scalar& number) {
  const double value = number.to_double();
  return (value == 0 && !std::signbit(value)) || value == 1 || value == 2;
}

// Arithmetic on sizes is done at once, so that its result can be a size too.
Node fold_sizes(const Values& inputs, const Builder& build) {
  const auto is_size = [](const ValuePtr& input) { return input && input->size; };
  if (inputs.empty() || !std::ranges::all_of(inputs, is_size)) return {};
  Nodes sizes;
  for (const ValuePtr& input : inputs) {
    sizes.push_back(convert(Op::Weak, input->size.value_or(0).node(), input->type.weak));
  }
  Node result = build(sizes);
  const bool integer = result.op() == Op::Weak && result.source(0).dtype() == DType::Int64;
  return integer && !is_too_intricate(Sym(result.source(0))) ? result : Node();
}

}  // namespace

Node Type::seen_as(int64_t index) const {
  return weak == DType::Void ? held_as(index) : convert(Op::Weak, held_as(index), weak);
}

std::string to_string(const Type& type) {
  return concat(type.weak == DType::Void ? "" : "weak ", type.visible_dtype(), " ", type.shape,
                " on ", device_name(type.device));
}

Value::Value(Type of) : type(std::move(of)) {}

Value::~Value() {
  if (is_lazy()) {
    for (const ValuePtr& input : inputs) --input->waiting_users;
  }
  for (ValuePtr& input : inputs) release_in_turn(std::move(input));
}

bool Value::passes_gradient() const {
  return body && is_float(type.dtype) && body.op() != Op::Detach && origin == Origin::Plain;
}

void Value::settle(BufferPtr memory, Ints layout) {
  if (is_lazy()) {
    for (const ValuePtr& input : inputs) --input->waiting_users;
  }
  buffer = std::move(memory);
  strides = std::move(layout);
  previous.reset();
}

void Value::cut() {
  // A number stays one, so that kernels can still take it as an argument.
  if (inputs.empty() && type.shape.empty()) return;
  body = {};
  has_history = false;
  for (ValuePtr& input : std::exchange(inputs, {})) release_in_turn(std::move(input));
}

void Value::forget_history() {
  if (passes_gradient() && !inputs.empty()) {
    auto ancestry = std::make_shared<Lineage>();
    add_ancestry(*ancestry, inputs);
    lineage = std::move(ancestry);
  }
  cut();
}

ValuePtr data_value(Type type, BufferPtr buffer) {
  auto value = make_recycled<Value>(std::move(type));
  value->buffer = std::move(buffer);
  return value;
}

ValuePtr placeholder_value(Type type, Origin origin) {
  auto value = make_recycled<Value>(std::move(type));
  value->origin = origin;
  value->traced = true;
  return value;
}

ValuePtr scalar_value(Scalar number, int device, DType weak) {
  auto value = make_recycled<Value>(Type{number.dtype, {}, device, weak});
  value->scalar = number;
  if (weak != DType::Void && is_special(number)) value->body = constant(number);
  return value;
}

ValuePtr weak_float(double number, int device) {
  return scalar_value(Scalar::from_double(DType::Float64, number), device, DType::Float32);
}

ValuePtr weak_integer(const Sym& size, int device) {
  const Node node = ops::size_value(size);
  ValuePtr value = size.is_constant()
                       ? scalar_value({DType::Int64, size.constant()}, device, node.dtype())
                       : derived_value(node, {}, device);
  value->size = size;
  return value;
}

ValuePtr derived_value(Node body, Values inputs, int device) {
  const bool weak = body.op() == Op::Weak;
  const DType visible = weak ? body.dtype() : DType::Void;
  if (weak) body = body.source(0);
  auto value = make_recycled<Value>(Type{body.dtype(), body.shape(), device, visible});
  value->traced = has_free_variables(body);
  value->keep = body.op() == Op::Contiguous || body.op() == Op::Copy;
  value->body = std::move(body);
  value->inputs = std::move(inputs);
  for (const ValuePtr& input : value->inputs) {
    value->traced |= input->traced;
    ++input->waiting_users;
  }
  return value;
}

ValuePtr compute_value(const Values& inputs, int device, const Builder& build) {
  const Node folded = fold_sizes(inputs, build);
  const auto stands_in = [](const ValuePtr& input) { return !input->inputs.empty(); };
  if (folded && std::ranges::none_of(inputs, stands_in)) {
    ValuePtr value = weak_integer(Sym(folded.source(0)), device);
    value->type.weak = folded.dtype();
    return value;
  }
  Nodes params;
  Values present;
  for (const ValuePtr& input : inputs) {
    params.push_back(input ? input->type.seen_as(std::ssize(present)) : Node());
    if (input) present.push_back(input);
  }
  ValuePtr value = derived_value(build(params), std::move(present), device);
  if (folded) {
    value->size = Sym(folded.source(0));
    value->type.weak = folded.dtype();
  } else if (value->type.weak == DType::Int64) {
    // With no value to go by, integers keep their width.
    const auto wide = [](const ValuePtr& input) { return input->type.weak == DType::Int64; };
    if (!inputs.empty() && std::ranges::none_of(value->inputs, wide))
      value->type.weak = DType::Int32;
  }
  return value;
}

ValuePtr copy_of(const ValuePtr& value) {
  return compute_value({value}, value->type.device, [](std::span<const Node> x) { return x[0]; });
}

std::vector<const ValuePtr*> values_in_order(std::span<const ValuePtr> roots,
                                             const std::function<bool(const Value&)>& enter) {
  std::vector<const ValuePtr*> order;
  std::unordered_set<const Value*> seen;
  std::vector<std::pair<const ValuePtr*, size_t>> stack;
  const auto push = [&](const ValuePtr& value) {
    if (!seen.insert(value.get()).second) return;
    stack.emplace_back(&value, enter(*value) ? 0 : value->inputs.size());
  };
  for (const ValuePtr& root : roots) {
    push(root);
    while (!stack.empty()) {
      auto& [value, next] = stack.back();
      if (next < (*value)->inputs.size()) {
        push((*value)->inputs[next++]);
      } else {
        order.push_back(value);
        stack.pop_back();
      }
    }
  }
  return order;
}

int64_t bytes_of(const Type& type) {
  int64_t bytes = size_of(type.dtype);
  for (const Sym& size : type.shape) bytes = checked_mul(bytes, evaluate(size, {}));
  return bytes;
}

}  // namespace tg
