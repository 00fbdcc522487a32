// Where histories were cut, and whether a gradient would have to pass through one of those places.
#pragma once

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
  std::unordered_multimap<uint64_t, const Value*> by_ancestor_;
  std::vector<const Value*> unlisted_;  // those with too many ancestors to list
  uint64_t last_fed_ = 0;               // the greatest among those
  const Value* after_a_mark_ = nullptr;
};

// Whether a gradient could flow on from one of the roots to one of `wanted`, or if `any_marked` is
// set, to a marked tensor: through a history, or through one that has been cut.
bool leads_further(const Values& roots, const Values& wanted, bool any_marked);

}  // namespace tg
