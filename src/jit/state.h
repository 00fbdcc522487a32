// The tensors that a JIT reads or writes beside its arguments, and the names that they go by.
#pragma once

#include <span>

#include "jit/recording.h"

namespace tg {

constexpr const char* random_state_name = "random_state";

struct StateEntry {
  std::string name;
  SlotPtr slot;
  bool written = false;
  // The one tensor over the slot that a loaded JIT gives out, so that it can see that one's mark.
  TensorPtr tensor = nullptr;
};
using State = std::vector<StateEntry>;

class StateNames {
 public:
  // Refuses a view, and a name that another tensor has. On failure nothing has changed.
  void give(const NamedTensors& tensors);
  void restore(const State& state);

  // The named ones first. A gradient is named after its tensor, and the rest are numbered.
  State state_of(std::span<const Recording* const> recordings) const;

 private:
  std::vector<std::pair<std::string, std::weak_ptr<Slot>>> names_;
};

// Live tensors over the state. A gradient, which may come and go, is a copy if it is there, and
// is live as the gradient of its tensor.
NamedTensors live_tensors(const State& state);

// A random stream's place as two int64s, the seed and the counter.
SlotPtr random_slot(const Device& device, RandomState state);
ValuePtr random_value(Context& context, int device, RandomState state);
RandomState random_state_in(const SlotPtr& slot);

}  // namespace tg
