#include "runtime/lineage.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <unordered_set>

#include "runtime/tensor.h"
#include "runtime/value.h"

namespace tg {
namespace {

// Bounds the cost of a loop that realizes each step from the one before.
constexpr size_t most_serials = 64;

// Apart, so that the usual case of a newer serial stays short.
[[gnu::noinline]] void insert_anywhere(Lineage& lineage, uint64_t serial) {
  const auto place = std::ranges::lower_bound(lineage.serials, serial);
  if (place == lineage.serials.end() || *place != serial) lineage.serials.insert(place, serial);
  if (lineage.serials.size() <= most_serials) return;
  lineage.many = true;
  lineage.serials = {};
}

inline void insert(Lineage& lineage, uint64_t serial) {
  if (lineage.many) return;
  std::vector<uint64_t>& serials = lineage.serials;
  if (serials.size() < most_serials && (serials.empty() || serials.back() < serial)) {
    return serials.push_back(serial);
  }
  insert_anywhere(lineage, serial);
}

// Null if a gradient reaches none. What an earlier search found spares a loop of assignments from
// walking back over all its steps each time.
ValuePtr mark_behind(const Value& root) {
  std::deque<const Value*> queue = {&root};
  std::unordered_set<const Value*> seen = {&root};
  for (; !queue.empty(); queue.pop_front()) {
    if (!queue.front()->passes_gradient()) continue;
    ValuePtr known = queue.front()->mark_behind.lock();
    if (known && is_marked(*known)) return known;
    for (const ValuePtr& input : queue.front()->inputs) {
      if (is_marked(*input)) return input;
      if (seen.insert(input.get()).second) queue.push_back(input.get());
    }
  }
  return nullptr;
}

}  // namespace

uint64_t next_serial() {
  static std::atomic<uint64_t> last = 0;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

void Lineage::add(Value& ancestor) { add(ancestor, is_marked(ancestor)); }

void Lineage::add(Value& ancestor, bool has_mark) {
  if (ancestor.first_fed == 0) ancestor.first_fed = next_serial();
  last_fed = std::max(last_fed, ancestor.first_fed);
  marked |= has_mark;
  ancestor.fed_unmarked |= !has_mark;
  insert(*this, ancestor.serial);
}

void Lineage::add(const Lineage& other) {
  many |= other.many;
  last_fed = std::max(last_fed, other.last_fed);
  marked |= other.marked;
  through_jit |= other.through_jit;
  for (const uint64_t serial : other.serials) insert(*this, serial);
}

bool may_descend_from(const Value& value, const Value& ancestor) {
  if (!value.lineage) return false;
  const Lineage& lineage = *value.lineage;
  const auto listed = [&](const Value& older) {
    return older.first_fed != 0 && older.first_fed <= lineage.last_fed &&
           older.serial < value.serial &&
           (lineage.many ? lineage.marked || older.fed_unmarked
                         : std::ranges::binary_search(lineage.serials, older.serial));
  };
  // A view's value is made anew when nothing holds it, so its base stands in for it. No realize
  // cuts a marked view's path, but a JIT does.
  const Value* next = &ancestor;
  if (lineage.through_jit || !is_marked(ancestor)) {
    while (!listed(*next) && next->view && !next->inputs.empty()) next = next->inputs[0].get();
  }
  return listed(*next);
}

void take_identity(Value& value, const Value& stand_in) {
  value.serial = stand_in.serial;
  value.first_fed = stand_in.first_fed;
  value.fed_unmarked = stand_in.fed_unmarked;
}

void drop_stale_history(Value& value) {
  if (!value.has_history || is_marked(value)) return;
  value.mark_behind = mark_behind(value);
  if (value.mark_behind.expired()) value.forget_history();
}

void add_ancestry(Lineage& lineage, std::span<const ValuePtr> roots) {
  const auto add = [&](Value& value) {
    if (!is_float(value.type.dtype)) return;
    lineage.add(value);
    if (value.lineage) lineage.add(*value.lineage);
  };
  // A replay's arguments seldom have inputs, and need no walk.
  if (std::ranges::all_of(roots, [](const ValuePtr& root) { return root->inputs.empty(); })) {
    for (const ValuePtr& root : roots) add(*root);
    return;
  }
  for (const ValuePtr* value : values_in_order(roots, &Value::passes_gradient)) add(**value);
}

}  // namespace tg
