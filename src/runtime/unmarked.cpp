#include "runtime/unmarked.h"

#include <algorithm>

#include "base/error.h"

namespace tg {
namespace {

// Room for gradients that are accumulated over several batches before they are read.
constexpr size_t most_unasked_passes = 16;

using Pass = std::vector<std::weak_ptr<Slot>>;

void drop(Slot& gradient) {
  gradient.claim = Claim::Dropped;
  gradient.set(nullptr);
}

void drop_unasked(const Pass& pass) {
  for (const std::weak_ptr<Slot>& entry : pass) {
    const SlotPtr gradient = entry.lock();
    if (gradient && gradient->claim == Claim::Unasked) drop(*gradient);
  }
}

// Leaves in the earlier passes only what still waits to be asked for, and makes room for one more.
void review_passes(Context& context, const Tape& tape) {
  for (Pass& pass : context.unasked_gradients) {
    std::erase_if(pass, [&](const std::weak_ptr<Slot>& entry) {
      const SlotPtr gradient = entry.lock();
      if (!gradient) return true;
      // The tape may reach this tensor only past a cut, and would then leave it with a part.
      const SlotPtr owner = gradient->gradient_of.lock();
      if (owner && owner->marks == 0 && gradient->value() && gradient->claim != Claim::Declined &&
          tape.is_cut_from(*owner->value())) {
        drop(*gradient);
      }
      return gradient->claim != Claim::Unasked;
    });
  }
  if (context.unasked_gradients.size() < most_unasked_passes) return;
  drop_unasked(context.unasked_gradients.front());
  context.unasked_gradients.pop_front();
}

// Whether the last pass ended at a tensor that was computed from x, and then realized.
bool was_cut_off(Tensor& x) {
  const Value& value = *x.slot()->value();
  if (x.marked() || value.first_fed == 0 || x.context()->unasked_gradients.empty()) return false;
  return std::ranges::any_of(x.context()->unasked_gradients.back(), [&](const auto& entry) {
    const SlotPtr gradient = entry.lock();
    const SlotPtr end = gradient ? gradient->gradient_of.lock() : nullptr;
    return end && may_descend_from(*end->value(), value);
  });
}

}  // namespace

Values admit_unmarked(Context& context, const Tape& tape, bool reaches_marked) {
  // A JIT computes every gradient that its function leaves behind, asked for or not.
  const bool in_jit = CallFrame::innermost(context) != nullptr;
  if (!in_jit) {
    review_passes(context, tape);
    context.unasked_gradients.emplace_back();
  }
  Values admitted;
  for (ValuePtr& value : tape.unmarked_values()) {
    const TensorPtr owner = value->holder.lock();
    if (!owner) continue;
    const SlotPtr& gradient = owner->gradient_slot();
    if (gradient->claim == Claim::Declined || gradient->claim == Claim::Dropped) continue;
    if ((in_jit && reaches_marked) || tape.is_cut_from(*value)) {
      drop(*gradient);
      continue;
    }
    if (!in_jit && gradient->claim == Claim::Plain) {
      context.unasked_gradients.back().push_back(gradient);
    }
    gradient->claim = in_jit ? Claim::Plain : Claim::Unasked;
    admitted.push_back(std::move(value));
  }
  return admitted;
}

void decline_gradient(Tensor& x) {
  const Lock lock(x.context()->graph_mutex);
  Slot& gradient = *x.gradient_slot();
  if (gradient.claim == Claim::Unasked) gradient.set(nullptr);
  gradient.claim = Claim::Declined;
}

void drop_gradient(Tensor& x) {
  const Lock lock(x.context()->graph_mutex);
  drop(*x.gradient_slot());
}

void drop_unasked_gradients(Context& context) {
  const Lock lock(context.graph_mutex);
  for (const Pass& pass : context.unasked_gradients) drop_unasked(pass);
  context.unasked_gradients.clear();
}

bool is_gradient_dropped(Tensor& x) {
  const Lock lock(x.context()->graph_mutex);
  const Slot& gradient = *x.gradient_slot();
  if (gradient.claim == Claim::Dropped) return true;
  return gradient.claim == Claim::Plain && !gradient.value() && was_cut_off(x);
}

void ask_for_gradient(Tensor& x) {
  const Lock lock(x.context()->graph_mutex);
  Slot& gradient = *x.gradient_slot();
  if (gradient.claim == Claim::Unasked) gradient.claim = Claim::Plain;
  if (!is_gradient_dropped(x)) return;
  fail(Code::Argument,
       "the gradient of this unmarked tensor was not kept, or a realize cut its path: ",
       "mark it with ", "tg_set_requires_grad before computing from it");
}

}  // namespace tg
