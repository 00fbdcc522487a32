// Records what a function does to tensors. Writes to tensors from outside go to an overlay.
#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "jit/mode.h"
#include "jit/recording.h"

namespace tg {

// A slot that the function did not make.
struct Cell {
  SlotPtr slot;
  SlotPtr source;  // the slot itself, or the argument's gradient that it stands for
  std::optional<size_t> argument = {};
  bool was_read = false;
  bool written = false;
  bool frozen = false;
  uint64_t version = 0;
  ValuePtr placeholder = nullptr;
  ValuePtr current = nullptr;
};

class Trace final : public Recorder {
 public:
  // The seed and the counter are the free variables from `first_random_id` on.
  Trace(ContextPtr context, int64_t first_random_id)
      : mode(context->training()),
        context_(std::move(context)),
        first_random_id_(first_random_id) {}

  void created(const SlotPtr& slot) override;
  bool owns(const Slot& slot) const override { return owned_serials_.contains(slot.serial); }
  ValuePtr read(const SlotPtr& slot) override;
  ValuePtr peek(const Slot& slot) const override;
  void write(const SlotPtr& slot, ValuePtr value) override;
  void realize(const Values& values) override;
  void freeze(const ValuePtr& value) override { freeze_under(value, false); }
  void freeze_size(const ValuePtr& value) override { freeze_under(value, true); }
  void differentiate(const Value& placeholder, GradientUse use) override {
    gradient_uses[placeholder.serial] |= static_cast<unsigned>(use);
  }
  Values draw(int device) override;
  void seed(uint64_t seed) override { reseeded = {seed, 0}; }
  bool training() override { return mode.ask(); }
  void set_training(bool on) override { mode.set(on); }

  // Says that a slot made for the capture stands for an argument's gradient.
  void link_gradient(const SlotPtr& stand_in, SlotPtr source, size_t argument);

  const uint64_t first_serial = next_serial();
  std::deque<Cell> cells;
  std::vector<std::weak_ptr<Slot>> owned;
  Values realized;
  std::unordered_map<uint64_t, unsigned> gradient_uses;  // by the placeholder's serial
  int64_t draws = 0;
  std::optional<RandomState> reseeded;
  ModeTrace mode;

 private:
  Cell* cell_for(const SlotPtr& slot);
  void freeze_under(const ValuePtr& root, bool as_size);

  ContextPtr context_;
  int64_t first_random_id_;
  std::unordered_set<uint64_t> owned_serials_;
  std::unordered_map<const Slot*, Cell*> by_slot_;
  std::unordered_map<const Value*, Cell*> by_placeholder_;
};

[[noreturn]] void refuse_frozen_state();

}  // namespace tg
