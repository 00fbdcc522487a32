#include "runtime/cuts.h"

#include <algorithm>
#include <unordered_set>

#include "runtime/tensor.h"

namespace tg {

void Cuts::Index::add(const Value& end) {
  if (end.lineage->many)
    return unlisted_[end.lineage->marked ? 1 : 0].push_back({end.lineage->last_fed, &end});
  for (const uint64_t serial : end.lineage->serials) {
    const Value*& newest = listing_[serial];
    if (newest == nullptr || newest->serial < end.serial) newest = &end;
  }
}

void Cuts::Index::sort() {
  for (std::vector<Unlisted>& list : unlisted_) {
    std::ranges::sort(list, std::greater(), &Unlisted::last_fed);
    for (size_t i = 1; i < list.size(); ++i) {
      const Value* before = list[i - 1].newest;
      if (before->serial > list[i].newest->serial) list[i].newest = before;
    }
  }
}

const Value* Cuts::Index::after(const Value& ancestor) const {
  if (ancestor.first_fed == 0) return nullptr;
  const auto listed = listing_.find(ancestor.serial);
  if (listed != listing_.end() && listed->second->serial > ancestor.serial) return listed->second;
  for (const std::vector<Unlisted>& list :
       std::span(unlisted_).last(ancestor.fed_unmarked ? 2 : 1)) {
    const auto past = std::ranges::partition_point(
        list, [&](const Unlisted& each) { return each.last_fed >= ancestor.first_fed; });
    if (past == list.begin()) continue;
    const Value* newest = std::prev(past)->newest;
    if (newest->serial > ancestor.serial) return newest;
  }
  return nullptr;
}

const Value* Cuts::Index::after_any_base(const Value& value) const {
  std::vector<uint64_t> views;
  const Value* end = after(value);
  for (const Value* next = &value; end == nullptr && next->view && !next->inputs.empty();) {
    if (const auto known = answers_.find(next->serial); known != answers_.end()) {
      end = known->second;
      break;
    }
    views.push_back(next->serial);
    next = next->inputs[0].get();
    end = after(*next);
  }
  for (const uint64_t serial : views) answers_.emplace(serial, end);
  return end;
}

Cuts::Cuts(std::span<const ValuePtr* const> history) {
  for (const ValuePtr* entry : history) {
    const Value& end = **entry;
    if (!end.lineage) continue;
    if (end.lineage->marked && after_a_mark_ == nullptr) after_a_mark_ = &end;
    all_.add(end);
    if (end.lineage->through_jit) through_jit_.add(end);
  }
  all_.sort();
  through_jit_.sort();
}

// The rule is that of may_descend_from.
const Value* Cuts::after(const Value& ancestor) const {
  if (all_.empty()) return nullptr;
  if (const Value* end = all_.after(ancestor)) return end;
  return (is_marked(ancestor) ? through_jit_ : all_).after_any_base(ancestor);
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
