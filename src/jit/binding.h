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

// Takes a call's outputs. A replay gives them before it computes them, so that once it has begun to
// overwrite tensors, nothing is left that could fail. If the call fails, they must be dropped.
using Deliver = std::function<void(const Names& names, std::span<TensorPtr> outputs)>;

struct ReplayCall {
  std::span<const TensorPtr> arguments;
  const Deliver& deliver;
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
    ValuePtr next;          // what is to be written
    ValuePtr next_of_base;  // what that makes of a view's base; for a wrapped one, a stand-in
  };

  // `writes` says whether a call writes anything.
  Binding(Context& context, const Recording& recording, bool writes);

  // Finds each place's slot and memory, and says whether the recording is true of them. If so,
  // `inputs` get the addresses of the function's.
  Verdict bind(const ReplayCall& call, std::span<std::byte*> inputs);
  // Lets go of all that the call held.
  void clear();

  const Bound& operator[](size_t place) const { return bound_[place]; }
  // What the result came from, as it was at binding. Unlisted results share one.
  std::shared_ptr<Lineage> take_lineage(size_t result) { return std::move(lineages_[result]); }
  // Adds what was staged for the place.
  void add_new_value(Lineage& lineage, size_t place) const;
  // Whether only the slot and this call hold the place's value, and the value's memory.
  bool can_overwrite(size_t place) const;
  // Whether a view of a user's memory is written, which takes a kernel of its own and so may fail.
  bool writes_wrapped_views() const;

  // Prepares to write a value that is yet to be computed. Null clears a gradient.
  void stage(size_t place, ValuePtr value);
  // These two write what was staged. Only the first can fail, and then it has changed nothing.
  void write_wrapped_views();
  void write_the_rest();

 private:
  bool is_view(size_t place) const;
  bool is_wrapped_view(size_t place) const;
  bool types_are_as_captured() const;
  const SlotPtr& slot_of(const Place& place);
  bool still_holds(const Place& place, const Slot& slot) const;
  Verdict find_slots();
  bool bind_stored_inputs(std::span<std::byte*> inputs);
  void realize_inputs(std::span<std::byte*> inputs, const Token* token);
  bool has_harmful_alias();
  bool gradient_would_leave() const;
  std::shared_ptr<Lineage> lineage_of(std::span<const int> ancestors) const;
  void note_ancestry();

  Context& context_;
  const Recording& recording_;
  bool writes_;
  std::span<const TensorPtr> arguments_;
  std::vector<Bound> bound_;                        // for each place
  std::vector<std::shared_ptr<Lineage>> lineages_;  // for each result
  std::vector<SlotPtr> kept_;
  std::vector<Stretch> stretches_;
};

}  // namespace tg
