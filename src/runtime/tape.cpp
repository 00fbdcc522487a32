#include "runtime/tape.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "ir/collective.h"
#include "ir/traverse.h"
#include "ops/ops.h"

namespace tg {
namespace {

// A value that holds only the inputs that its body uses, so that it keeps no others alive.
ValuePtr from_used_inputs(const Node& body, const Values& available, int device) {
  Values used;
  const Node compact = transform(std::span(&body, 1), [&](const Node& node) {
    if (node.op() != Op::Param) return node;
    used.push_back(available[node.arg(0)]);
    return used.back()->type.held_as(std::ssize(used) - 1);
  })[0];
  return derived_value(compact, std::move(used), device);
}

[[noreturn]] void refuse_cut(const Value& end) {
  if (end.lineage->through_jit) {
    fail(Code::Jit, "the gradient would pass through a JIT's call, which keeps no history: ",
         "differentiate inside the JIT, use a graph, or detach the JIT's result");
  }
  fail(Code::Argument, "a realize or a read has cut the path to a tensor: mark that tensor with ",
       "tg_set_requires_grad before computing from it");
}

}  // namespace

ValuePtr sum_of(const ValuePtr& a, const ValuePtr& b) {
  if (!a) return b;
  return derived_value(ops::add(a->type.held_as(0), b->type.held_as(1)), {a, b}, a->type.device);
}

Tape::Tape(Context& context, ValuePtr result, ValuePtr incoming)
    : running_(context.run_mutex),
      lock_(context.graph_mutex),
      recorder_(active_recorder(context)),
      result_(std::move(result)),
      incoming_(std::move(incoming)),
      order_(values_in_order(std::span(&result_, 1), &Value::passes_gradient)),
      cuts_(order_) {
  const Type& type = result_->type;
  if (!is_float(type.dtype)) fail(Code::DType, "cannot differentiate ", type.visible_dtype());
  if (incoming_ && incoming_->type.shape != type.shape) {
    fail(Code::Shape, incoming_->type, " can't be the gradient of ", type);
  }
  if (!incoming_ && numel(type.shape) != 1) {
    fail(Code::Shape, "the result must have one element, but its shape is ", type.shape);
  }
  for (const ValuePtr* value : order_) {
    note(**value, GradientUse::Reached);
    check_unchanged(**value);
  }
}

Values Tape::marked_values() const {
  Values marked;
  for (const ValuePtr* value : order_) {
    note(**value, GradientUse::ReachedByBackward);
    if (is_marked(**value)) marked.push_back(*value);
  }
  if (const Value* end = cuts_.after_a_mark()) refuse_cut(*end);
  return marked;
}

Values Tape::unmarked_values() const {
  Values unmarked;
  for (const ValuePtr* entry : order_) {
    const Value& value = **entry;
    if (!is_float(value.type.dtype) || value.type.weak != DType::Void) continue;
    if (*entry == result_ && !value.inputs.empty()) continue;
    const TensorPtr owner = value.holder.lock();
    if (owner && !owner->marked() && owner->holds(value)) unmarked.push_back(*entry);
  }
  return unmarked;
}

bool Tape::is_cut_from(const Value& value) const { return cuts_.after(value) != nullptr; }

Values Tape::gradients(const Values& wrt) {
  leading_.clear();
  collectives_.clear();
  std::unordered_set<const Value*> wanted;
  for (const ValuePtr& value : wrt) {
    check_path_to(value);
    wanted.insert(value.get());
  }
  for (const ValuePtr* value : order_) {
    const auto leads = [&](const ValuePtr& input) { return leading_.contains(input.get()); };
    if (wanted.contains(value->get()) ||
        ((*value)->passes_gradient() && std::ranges::any_of((*value)->inputs, leads))) {
      leading_.insert(value->get());
    }
  }
  cotangents_ = {{result_.get(), seed()}};
  for (const ValuePtr* value : std::views::reverse(order_)) pass_back(*value);

  Values found;
  for (const ValuePtr& value : wrt) {
    ValuePtr gradient = cotangents_[value.get()];
    if (!gradient && leading_.contains(value.get())) {
      gradient = derived_value(constant({value->type.dtype, 0}, value->type.shape), {},
                               value->type.device);
    }
    found.push_back(std::move(gradient));
  }
  return found;
}

void Tape::note(const Value& value, GradientUse use) const {
  if (recorder_ != nullptr && value.origin != Origin::Plain && is_float(value.type.dtype)) {
    recorder_->differentiate(value, use);
  }
}

void Tape::check_unchanged(const Value& value) const {
  if (value.changed_at > result_->serial) {
    fail(Code::Argument, "wrapped memory that the result was computed from has changed since");
  }
  // Assigning to another part of its base gives a view a new value, and so a new identity.
  const TensorPtr owner = value.view ? value.holder.lock() : nullptr;
  if (owner && owner->marked() && !owner->holds(value)) {
    fail(Code::Argument, "the result was computed from a marked view, ", value.type,
         ", whose base has been assigned since");
  }
}

void Tape::check_path_to(const ValuePtr& value) const {
  note(*value, GradientUse::Wanted);
  if (const Value* end = cuts_.after(*value)) refuse_cut(*end);
}

// It has the result as an input, so that computing a gradient stores a loss on the way.
ValuePtr Tape::seed() const {
  const Type& type = result_->type;
  if (!incoming_) {
    return derived_value(constant(Scalar::from_int(type.dtype, 1), type.shape), {result_},
                         type.device);
  }
  return derived_value(ops::cast(incoming_->type.seen_as(0), type.dtype), {incoming_, result_},
                       type.device);
}

void Tape::pass_back(const ValuePtr& value) {
  const auto cotangent = cotangents_.find(value.get());
  if (cotangent == cotangents_.end() || !value->passes_gradient()) return;
  Values available = value->inputs;
  Nodes params;
  for (size_t i = 0; i < available.size(); ++i) {
    if (!leading_.contains(available[i].get())) continue;
    params.push_back(available[i]->type.held_as(static_cast<int64_t>(i)));
  }
  if (params.empty()) return;
  const Node incoming = value->type.held_as(std::ssize(available));
  available.push_back(cotangent->second);
  // Where a rule needs the forward result, it reads the value instead of computing it again.
  NodeMap<Node> forward;
  if (!value->body.sources().empty()) {
    forward[value->body] = value->type.held_as(std::ssize(available));
  }
  available.push_back(value);

  const Nodes bodies = ops::gradient(value->body, incoming, params);
  for (size_t i = 0; i < params.size(); ++i) {
    if (!bodies[i]) continue;
    const Value& input = *available[params[i].arg(0)];
    const ValuePtr part =
        from_used_inputs(substitute(bodies[i], forward), available, input.type.device);
    if (value->collective && count_collectives(std::span(&part->body, 1)) > 0) {
      collectives_.push_back(part);
    }
    ValuePtr& total = cotangents_[&input];
    total = sum_of(total, part);
  }
}

}  // namespace tg
