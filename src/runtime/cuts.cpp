#include "runtime/cuts.h"

#include <algorithm>
#include <unordered_set>

#include "runtime/tensor.h"

namespace tg {

Cuts::Cuts(std::span<const ValuePtr* const> history) {
  for (const ValuePtr* entry : history) {
    const Value* end = entry->get();
    if (!end->lineage) continue;
    if (end->lineage->marked && after_a_mark_ == nullptr) after_a_mark_ = end;
    for (const uint64_t serial : end->lineage->serials) by_ancestor_.emplace(serial, end);
    if (!end->lineage->many) continue;
    unlisted_.push_back(end);
    last_fed_ = std::max(last_fed_, end->lineage->last_fed);
  }
}

const Value* Cuts::after(const Value& ancestor) const {
  if (by_ancestor_.empty() && unlisted_.empty()) return nullptr;
  const auto descends = [&](const Value* end) { return may_descend_from(*end, ancestor); };
  // A view's base may stand in for it.
  for (const Value* next = &ancestor;; next = next->inputs[0].get()) {
    for (auto entry = by_ancestor_.find(next->serial);
         entry != by_ancestor_.end() && entry->first == next->serial; ++entry) {
      if (descends(entry->second)) return entry->second;
    }
    if (next->first_fed != 0 && next->first_fed <= last_fed_) {
      const auto end = std::ranges::find_if(unlisted_, descends);
      if (end != unlisted_.end()) return *end;
    }
    if (!next->view || next->inputs.empty()) return nullptr;
  }
}

bool leads_further(const Values& roots, const Values& wanted, bool any_marked) {
  if (roots.empty()) return false;
  const std::vector<const ValuePtr*> history = values_in_order(roots, &Value::passes_gradient);
  std::unordered_set<const Value*> behind;
  for (const ValuePtr* value : history) {
    if (!(*value)->passes_gradient()) continue;
    for (const ValuePtr& input : (*value)->inputs) {
      if (any_marked && is_marked(*input)) return true;
      behind.insert(input.get());
    }
  }
  const Cuts cuts(history);
  if (any_marked && cuts.after_a_mark() != nullptr) return true;
  return std::ranges::any_of(wanted, [&](const ValuePtr& target) {
    return behind.contains(target.get()) || cuts.after(*target) != nullptr;
  });
}

}  // namespace tg
