// The tensors that stand in a recording's places during one call.
#pragma once

#include "jit/recording.h"
#include "jit/signature.h"
#include "runtime/overlap.h"

namespace tg {

enum class Verdict : uint8_t {
  Done,
  Stale,  // the function would do something else now, so it must be captured again
  Plain,  // only calling the function gives the right answer for these arguments
};

struct ReplayCall {
  std::span<const TensorPtr> arguments;
  std::span<TensorPtr> outputs;  // as many as the recording returns
  const Token* token = nullptr;
  // Without one, the call is Stale unless the arguments' types are plainly those of the capture.
  const Signature* signature = nullptr;
};

// It serves one call after another, and keeps the room of its lists.
class Binding {
 public:
  struct Bound {
    Slot* slot = nullptr;  // which an argument, the recording or `kept_` holds
    ValuePtr value;
    BufferPtr buffer;
    uint64_t version = 0;
  };

  // `writes` says whether a call writes anything.
  Binding(Context& context, const Recording& recording, bool writes);

  // Finds each place's slot and memory, and says whether the recording is true of them. If so,
  // `inputs` get the addresses of the function's.
  Verdict bind(const ReplayCall& call, std::span<std::byte*> inputs);
  // Lets go of all that the call held.
  void clear();

  const Bound& operator[](size_t place) const { return bound_[place]; }
  // What the result came from, as it was at binding.
  LineagePtr take_lineage(size_t result) { return std::move(lineages_[result]); }
  // Whether only the slot and this call hold the place's value, and the value's memory.
  bool can_overwrite(size_t place) const;
  // Null clears a gradient.
  void write(size_t place, ValuePtr value);

 private:
  bool types_are_as_captured() const;
  const SlotPtr& slot_of(const Place& place);
  bool still_holds(const Place& place, const Slot& slot) const;
  Verdict find_slots();
  bool bind_stored_inputs(std::span<std::byte*> inputs);
  void realize_inputs(std::span<std::byte*> inputs, const Token* token);
  bool has_harmful_alias();
  bool gradient_would_leave() const;
  LineagePtr lineage_of(std::span<const int> ancestors) const;
  void note_ancestry();

  Context& context_;
  const Recording& recording_;
  bool writes_;
  std::span<const TensorPtr> arguments_;
  std::vector<Bound> bound_;          // for each place
  std::vector<LineagePtr> lineages_;  // for each result
  std::vector<SlotPtr> kept_;
  std::vector<Stretch> stretches_;
};

}  // namespace tg
