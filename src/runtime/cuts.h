// Where histories were cut, and whether a gradient would have to pass through one of those places.
#pragma once

#include <array>
#include <unordered_map>

#include "runtime/value.h"

namespace tg {

// The values with a lineage in one history, indexed by their ancestors. They must outlive this.
class Cuts {
 public:
  explicit Cuts(std::span<const ValuePtr* const> history);

  // One that may descend from the value, or from a marked tensor; else null.
  const Value* after(const Value& ancestor) const;
  const Value* after_a_mark() const { return after_a_mark_; }

 private:
  // Finds a cut that has a given value itself in its lineage.
  class Index {
   public:
    void add(const Value& end);
    // Call it once, after the last `add`.
    void sort();
    bool empty() const { return listing_.empty() && unlisted_[0].empty() && unlisted_[1].empty(); }
    // One after the value or, if that is a view, after anything that it is a view of.
    const Value* after_any_base(const Value& value) const;
    const Value* after(const Value& ancestor) const;

   private:
    struct Unlisted {
      uint64_t last_fed;
      const Value* newest;  // of this one and those before it
    };

    std::unordered_map<uint64_t, const Value*> listing_;  // the newest, by an ancestor's serial
    // Those with too many ancestors to list, by falling last_fed: with no mark, and with one.
    std::array<std::vector<Unlisted>, 2> unlisted_;
    // By the serial of a view, so that a stack of them is walked once.
    mutable std::unordered_map<uint64_t, const Value*> answers_;
  };

  Index all_;
  Index through_jit_;
  const Value* after_a_mark_ = nullptr;
};

// Whether a gradient could flow on from one of the roots to one of `wanted`, or if `any_marked` is
// set, to a marked tensor: through a history, or through one that has been cut.
bool leads_further(const Values& roots, const Values& wanted, bool any_marked);

}  // namespace tg
