#include "runtime/autograd.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/lock.h"
#include "ir/traverse.h"
#include "ops/ops.h"
#include "runtime/access.h"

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

ValuePtr sum_of(const ValuePtr& a, const ValuePtr& b) {
  if (!a) return b;
  return derived_value(ops::add(a->type.held_as(0), b->type.held_as(1)), {a, b}, a->type.device);
}

// A gradient as its tensor would hold it: of the visible dtype, and with no history.
ValuePtr as_stored(const ValuePtr& gradient, const Type& owner) {
  const Node body = ops::detach(ops::cast(gradient->type.seen_as(0), owner.visible_dtype()));
  ValuePtr stored = derived_value(body, {gradient}, owner.device);
  stored->keep = true;
  stored->assigned = true;
  return stored;
}

// The part of the history that one result was computed from. Both of the context's mutexes are held
// for as long as it lives.
class Tape {
 public:
  Tape(Context& context, ValuePtr result)
      : running_(context.run_mutex),
        lock_(context.graph_mutex),
        recorder_(active_recorder(context)),
        result_(std::move(result)),
        order_(values_in_order(std::span(&result_, 1), &Value::passes_gradient)) {
    const Type& type = result_->type;
    if (!is_float(type.dtype)) fail(Code::DType, "cannot differentiate ", type.visible_dtype());
    if (numel(type.shape) != 1) {
      fail(Code::Shape, "the result must have one element, but its shape is ", type.shape);
    }
    for (const ValuePtr* value : order_) {
      note(**value, GradientUse::Reached);
      check_unchanged(**value);
      if ((*value)->lineage) cut_.push_back(*value);
    }
  }

  Values marked_values() const {
    Values marked;
    for (const ValuePtr* value : order_) {
      note(**value, GradientUse::ReachedByBackward);
      if (is_marked(**value)) marked.push_back(*value);
    }
    for (const ValuePtr& end : cut_) {
      if (end->lineage->marked) refuse_cut(*end);
    }
    return marked;
  }

  // Null for a value that the result was not computed from.
  Values gradients(const Values& wrt) {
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
    // The seed has the result as an input, so that computing a gradient stores a loss on the way.
    const Type& type = result_->type;
    cotangents_[result_.get()] = derived_value(
        constant(Scalar::from_int(type.dtype, 1), type.shape), {result_}, type.device);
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

 private:
  void note(const Value& value, GradientUse use) const {
    if (recorder_ != nullptr && value.origin != Origin::Plain && is_float(value.type.dtype)) {
      recorder_->differentiate(value, use);
    }
  }

  void check_unchanged(const Value& value) const {
    if (value.changed_at > result_->serial) {
      fail(Code::Argument, "wrapped memory that the result was computed from has changed since");
    }
    // Assigning to another part of its base gives a view a new value, and so a new identity.
    const TensorPtr owner = value.view ? value.marked_by.lock() : nullptr;
    if (owner && owner->marked() && !owner->holds(value)) {
      fail(Code::Argument, "the result was computed from a marked view, ", value.type,
           ", whose base has been assigned since");
    }
  }

  [[noreturn]] static void refuse_cut(const Value& end) {
    if (end.lineage->through_jit) {
      fail(Code::Jit, "the gradient would pass through a JIT's call, which keeps no history: ",
           "differentiate inside the JIT, use a graph, or detach the JIT's result");
    }
    fail(Code::Argument, "a realize or a read has cut the path to a tensor: mark that tensor with ",
         "tg_set_requires_grad before computing from it");
  }

  void check_path_to(const ValuePtr& value) const {
    note(*value, GradientUse::Wanted);
    for (const ValuePtr& end : cut_) {
      if (may_descend_from(*end, *value)) refuse_cut(*end);
    }
  }

  void pass_back(const ValuePtr& value) {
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
      ValuePtr& total = cotangents_[&input];
      total = sum_of(total, part);
    }
  }

  Lock running_;
  Lock lock_;
  Recorder* recorder_;
  ValuePtr result_;
  std::vector<const ValuePtr*> order_;
  Values cut_;                                // the values at which the history was cut
  std::unordered_set<const Value*> leading_;  // those from which a wanted one can be reached
  std::unordered_map<const Value*, ValuePtr> cotangents_;
};

}  // namespace

Tensors gradients(const TensorPtr& y, const Tensors& wrt) {
  Values values;
  for (const TensorPtr& x : wrt) {
    common_context({y, x});
    values.push_back(x->value());
    if (!is_float(values.back()->type.dtype)) {
      fail(Code::DType, "cannot differentiate with respect to ", values.back()->type);
    }
  }
  const Values found = Tape(*y->context(), y->value()).gradients(values);
  Tensors tensors;
  for (size_t i = 0; i < found.size(); ++i) {
    const Type& type = values[i]->type;
    if (!found[i]) {
      fail(Code::Argument, "the result was not computed from tensor ", i, ", ", type,
           ", or only through tg_detach or an operation with no gradient, or the tensor has been ",
           "assigned since");
    }
    const Node body = ops::cast(found[i]->type.held_as(0), type.visible_dtype());
    tensors.push_back(Tensor::make(y->context(), derived_value(body, {found[i]}, type.device)));
  }
  return tensors;
}

void backward(const TensorPtr& y) {
  Tensors owners;
  Values found;
  {
    Tape tape(*y->context(), y->value());
    Values marked;
    for (ValuePtr& value : tape.marked_values()) {
      TensorPtr owner = value->marked_by.lock();
      if (!owner) continue;  // another thread has just released it
      owners.push_back(std::move(owner));
      marked.push_back(std::move(value));
    }
    if (marked.empty()) {
      fail(Code::Argument, "the result was computed from no marked tensor: mark one with ",
           "tg_set_requires_grad before computing from it");
    }
    found = tape.gradients(marked);
  }
  for (size_t i = 0; i < owners.size(); ++i) {
    const SlotPtr& slot = owners[i]->gradient_slot();
    const ValuePtr old = read_slot(slot);
    const Type type = owners[i]->type();
    ValuePtr total = as_stored(old ? sum_of(old, as_stored(found[i], type)) : found[i], type);
    total->previous = old;
    write_slot(slot, std::move(total));
  }
}

bool has_gradient(const TensorPtr& x) { return read_slot(x->gradient_slot()) != nullptr; }

TensorPtr stored_gradient(const TensorPtr& x) {
  const ValuePtr gradient = read_slot(x->gradient_slot());
  if (!gradient) fail(Code::Argument, "the tensor holds no gradient: call tg_backward first");
  return Tensor::make(x->context(), copy_of(gradient));
}

void store_gradient(const TensorPtr& x, const TensorPtr& gradient) {
  if (!gradient) return write_slot(x->gradient_slot(), nullptr);
  common_device({x, gradient});
  const Type wanted = x->type();
  const Type given = gradient->type();
  if (given.shape != wanted.shape || given.visible_dtype() != wanted.visible_dtype() ||
      !is_float(wanted.dtype)) {
    fail(given.shape != wanted.shape ? Code::Shape : Code::DType, given,
         " can't be the gradient of ", wanted);
  }
  write_slot(x->gradient_slot(), as_stored(gradient->value(), wanted));
}

}  // namespace tg
