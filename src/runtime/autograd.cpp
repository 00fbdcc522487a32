#include "runtime/autograd.h"

#include "base/error.h"
#include "base/undo.h"
#include "ops/ops.h"
#include "runtime/access.h"
#include "runtime/group/attendance.h"
#include "runtime/tape.h"
#include "runtime/unmarked.h"

namespace tg {
namespace {

// A gradient as its tensor would hold it: of the visible dtype, and with no history.
ValuePtr as_stored(const ValuePtr& gradient, const Type& owner) {
  const Node body = ops::detach(ops::cast(gradient->type.seen_as(0), owner.visible_dtype()));
  ValuePtr stored = derived_value(body, {gradient}, owner.device);
  stored->keep = true;
  stored->assigned = true;
  return stored;
}

ValuePtr incoming(const TensorPtr& y, const TensorPtr& dy) {
  if (!dy) return nullptr;
  common_device({y, dy});
  return dy->value();
}

// What `ask` finds on y's tape. Collectives are computed at once, which would change a live tape.
Values differentiate(const TensorPtr& y, const TensorPtr& dy,
                     const std::function<Values(Tape&)>& ask) {
  Values found;
  Values collectives;
  {
    Tape tape(*y->context(), y->value(), incoming(y, dy));
    found = ask(tape);
    collectives = tape.collectives();
  }
  take_part(*y->context(), collectives);
  return found;
}

// The tensors that a backward pass gives to, and their values as the tape has them.
struct Recipients {
  Tensors tensors;
  Values values;

  void add(ValuePtr value) {
    TensorPtr owner = value->holder.lock();
    if (!owner) return;  // another thread has just released it
    tensors.push_back(std::move(owner));
    values.push_back(std::move(value));
  }
};

// Adds the unmarked tensors to the recipients, unless only theirs can't be differentiated.
Values gradients_with_unmarked(Context& context, Tape& tape, Recipients& recipients) {
  const size_t marked = recipients.values.size();
  for (ValuePtr& value : admit_unmarked(context, tape, marked > 0))
    recipients.add(std::move(value));
  try {
    return tape.gradients(recipients.values);
  } catch (const Error&) {
    for (const TensorPtr& x : std::span(recipients.tensors).subspan(marked)) drop_gradient(*x);
    if (marked == 0) throw;
  }
  recipients.values.resize(marked);
  return tape.gradients(recipients.values);
}

void accumulate(const TensorPtr& x, const ValuePtr& gradient) {
  const SlotPtr& slot = x->gradient_slot();
  const ValuePtr old = read_slot(slot);
  const Type type = x->type();
  ValuePtr total = as_stored(old ? sum_of(old, as_stored(gradient, type)) : gradient, type);
  total->previous = old;
  write_slot(slot, std::move(total));
}

void replace_gradient(const TensorPtr& x, ValuePtr gradient) {
  const Lock lock(x->context()->graph_mutex);
  Slot& slot = *x->gradient_slot();
  if (slot.claim != Claim::Declined) slot.claim = Claim::Plain;
  write_slot(x->gradient_slot(), std::move(gradient));
}

}  // namespace

Tensors gradients(const TensorPtr& y, const TensorPtr& dy, const Tensors& wrt) {
  Values values;
  for (const TensorPtr& x : wrt) {
    common_context({y, x});
    values.push_back(x->value());
    if (!is_float(values.back()->type.dtype)) {
      fail(Code::DType, "cannot differentiate with respect to ", values.back()->type);
    }
  }
  const Values found = differentiate(y, dy, [&](Tape& tape) { return tape.gradients(values); });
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

void backward(const TensorPtr& y, const TensorPtr& dy, Reach reach) {
  Context& context = *y->context();
  const Lock running(context.run_mutex);
  Recipients recipients;
  const Values found = differentiate(y, dy, [&](Tape& tape) {
    for (ValuePtr& value : tape.marked_values()) recipients.add(std::move(value));
    return reach == Reach::All ? gradients_with_unmarked(context, tape, recipients)
                               : tape.gradients(recipients.values);
  });
  if (found.empty()) {
    fail(Code::Argument, "the result was computed from no marked tensor: mark one with ",
         "tg_set_requires_grad before computing from it");
  }
  const Lock lock(context.graph_mutex);
  const Undo undo;
  for (size_t i = 0; i < found.size(); ++i) accumulate(recipients.tensors[i], found[i]);
}

bool has_gradient(const TensorPtr& x) {
  return is_gradient_dropped(*x) || read_slot(x->gradient_slot()) != nullptr;
}

TensorPtr stored_gradient(const TensorPtr& x) {
  ask_for_gradient(*x);
  const ValuePtr gradient = read_slot(x->gradient_slot());
  if (!gradient) fail(Code::Argument, "the tensor holds no gradient: call tg_backward first");
  return Tensor::make(x->context(), copy_of(gradient));
}

void store_gradient(const TensorPtr& x, const TensorPtr& gradient) {
  if (!gradient) return replace_gradient(x, nullptr);
  common_device({x, gradient});
  const Type wanted = x->type();
  const Type given = gradient->type();
  if (given.shape != wanted.shape || given.visible_dtype() != wanted.visible_dtype() ||
      !is_float(wanted.dtype)) {
    fail(given.shape != wanted.shape ? Code::Shape : Code::DType, given,
         " can't be the gradient of ", wanted);
  }
  replace_gradient(x, as_stored(gradient->value(), wanted));
}

}  // namespace tg
