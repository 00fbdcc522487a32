// The seam through which a JIT's capture sees what its function does to tensors.
#pragma once

#include <memory>

#include "runtime/context.h"
#include "runtime/value.h"

namespace tg {

struct Slot;
using SlotPtr = std::shared_ptr<Slot>;

enum class GradientUse : uint8_t {
  Reached = 1,            // the result was computed from it
  Wanted = 2,             // the gradient is with respect to it
  ReachedByBackward = 4,  // so any marked tensor behind it is wanted too
};

class Recorder {
 public:
  virtual ~Recorder() = default;

  virtual void created(const SlotPtr& slot) = 0;
  // Whether the slot was made by the function, or stands for one of its arguments.
  virtual bool owns(const Slot& slot) const = 0;
  // A slot's value as the function sees it, which may be null. Takes locks of its own.
  virtual ValuePtr read(const SlotPtr& slot) = 0;
  // The same, but null if the function has not touched the slot.
  virtual ValuePtr peek(const Slot& slot) const = 0;
  virtual void write(const SlotPtr& slot, ValuePtr value) = 0;

  virtual void realize(const Values& values) = 0;
  // The function is about to use the value on the host. Refuses if a replay could change it.
  virtual void freeze(const ValuePtr& value) = 0;
  // The same for a size, whose variables may change.
  virtual void freeze_size(const ValuePtr& value) = 0;
  // A gradient depends on a placeholder in this way. A replay must check what it stands for.
  virtual void differentiate(const Value& placeholder, GradientUse use) = 0;

  // The seed and the counter of the next draw.
  virtual Values draw(int device) = 0;
  virtual void seed(uint64_t seed) = 0;

  // The mode as the function sees it.
  virtual bool training() = 0;
  virtual void set_training(bool on) = 0;
};

// Marks this thread as inside a JIT's function, for as long as it lives.
class CallFrame {
 public:
  // `recorder` is null in a plain call.
  CallFrame(const Context& context, Recorder* recorder, bool strict);
  ~CallFrame();
  CallFrame(const CallFrame&) = delete;
  CallFrame& operator=(const CallFrame&) = delete;

  // This thread's innermost frame for the context, or null.
  static CallFrame* innermost(const Context& context);

  Recorder* recorder() const { return paused_ ? nullptr : recorder_; }
  bool strict() const { return strict_; }
  bool paused() const { return paused_; }
  void pause(bool paused) { paused_ = paused; }

  // In a plain call, notes a slot that the function made or wrote.
  void touch(const SlotPtr& slot) {
    if (recorder_ == nullptr && !paused_) touched_.push_back(slot);
  }
  const std::vector<std::weak_ptr<Slot>>& touched() const { return touched_; }

 private:
  const Context& context_;
  Recorder* recorder_;
  bool strict_;
  bool paused_ = false;
  CallFrame* outer_;
  std::vector<std::weak_ptr<Slot>> touched_;
};

// The capture that this thread is recording in the context, or null.
Recorder* active_recorder(const Context& context);

// Whether the context is in training mode. A capture notes that it was asked.
bool is_training(const Context& context);

}  // namespace tg
