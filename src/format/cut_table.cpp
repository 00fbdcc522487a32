#include "format/cut_table.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "format/encoding.h"

namespace tg::format {
namespace {

// A longer list also stands for every value that was first listed before one of its own.
constexpr size_t longest_complete_list = 64;

// The saved values in one history, by their places in the table.
struct Ancestry {
  std::vector<size_t> some;  // sorted: all of them, or one more than a complete list holds
  std::optional<size_t> marked;
  uint64_t last_fed = 0;  // of the lineages in it that have too many ancestors to list

  bool is_partial() const { return some.size() > longest_complete_list; }

  void add(size_t number) {
    if (is_partial()) return;
    const auto place = std::ranges::lower_bound(some, number);
    if (place == some.end() || *place != number) some.insert(place, number);
  }

  void add(const Ancestry& other) {
    for (const size_t number : other.some) add(number);
    if (!marked) marked = other.marked;
    last_fed = std::max(last_fed, other.last_fed);
  }
};

// Takes the saved values from the oldest to the newest.
class CutWriter {
 public:
  explicit CutWriter(std::span<const SavedValue> saved) : saved_(saved), listed_(saved.size()) {
    for (size_t i = 0; i < saved.size(); ++i) by_serial_.emplace(saved[i].value->serial, i);
  }

  std::string section() {
    for (const auto& [serial, number] : by_serial_) {
      // Data that only stands in a tensor loads as a fresh leaf.
      if (saved_[number].is_data && saved_[number].read) write_record(number);
      const uint64_t first_fed = saved_[number].value->first_fed;
      if (first_fed == 0) continue;
      fed_.emplace(first_fed, number);
      pending_.emplace(first_fed, number);
      if (saved_[number].marked) fed_and_marked_.emplace(first_fed, number);
    }
    return table_of(count_, records_);
  }

 private:
  using ByFirstFed = std::set<std::pair<uint64_t, size_t>>;

  void write_record(size_t number) {
    Ancestry ancestry = ancestry_of(saved_[number].value);
    add_unlisted(ancestry);
    std::set<size_t> list = std::exchange(fresh_, {});
    // Without a fresh value, it takes the latest to make the list stand for all the others.
    if (ancestry.is_partial() && list.empty()) list.insert(last_listed_);
    list.insert(ancestry.some.begin(), ancestry.some.end());
    if (ancestry.marked) list.insert(*ancestry.marked);
    if (list.empty()) return;
    records_.number(number);
    records_.number(list.size());
    for (const size_t ancestor : list) {
      records_.number(ancestor);
      if (!listed_[ancestor]) last_listed_ = ancestor;
      listed_[ancestor] = true;
    }
    ++count_;
  }

  // Walks only the part of the history that no earlier record has.
  const Ancestry& ancestry_of(const ValuePtr& root) {
    const auto enter = [&](const Value& value) {
      return value.passes_gradient() && !ancestries_.contains(&value);
    };
    for (const ValuePtr* step : values_in_order(std::span(&root, 1), enter)) {
      const Value& value = **step;
      const auto [entry, is_new] = ancestries_.try_emplace(&value);
      if (!is_new) continue;
      Ancestry& ancestry = entry->second;
      if (value.lineage) {
        for (const uint64_t serial : value.lineage->serials) add_if_saved(ancestry, serial);
        if (value.lineage->many) ancestry.last_fed = value.lineage->last_fed;
      }
      if (!value.passes_gradient()) continue;
      for (const ValuePtr& input : value.inputs) {
        add_if_saved(ancestry, input->serial);
        ancestry.add(ancestries_.at(input.get()));
      }
    }
    return ancestries_.at(root.get());
  }

  // The older values that a lineage with too many ancestors to list may have among them.
  void add_unlisted(Ancestry& ancestry) {
    const auto may_be_among = [&](const ByFirstFed& values, ByFirstFed::const_iterator entry) {
      return entry != values.end() && entry->first <= ancestry.last_fed;
    };
    for (auto entry = fed_.begin(); may_be_among(fed_, entry) && !ancestry.is_partial(); ++entry) {
      add(ancestry, entry->second);
    }
    for (; may_be_among(pending_, pending_.begin()); pending_.erase(pending_.begin())) {
      add(ancestry, pending_.begin()->second);
    }
    if (may_be_among(fed_and_marked_, fed_and_marked_.begin())) {
      add(ancestry, fed_and_marked_.begin()->second);
    }
  }

  void add_if_saved(Ancestry& ancestry, uint64_t serial) {
    const auto found = by_serial_.find(serial);
    if (found != by_serial_.end()) add(ancestry, found->second);
  }

  void add(Ancestry& ancestry, size_t number) {
    ancestry.add(number);
    if (saved_[number].marked) ancestry.marked = number;
    if (!listed_[number]) fresh_.insert(number);
  }

  std::span<const SavedValue> saved_;
  std::map<uint64_t, size_t> by_serial_;
  std::unordered_map<const Value*, Ancestry> ancestries_;
  // Of the values so far: those that went into a lineage, the marked ones among them, and those
  // that add_unlisted has yet to reach.
  ByFirstFed fed_;
  ByFirstFed fed_and_marked_;
  ByFirstFed pending_;
  std::vector<bool> listed_;  // for each value, whether a record lists it
  std::set<size_t> fresh_;    // the ancestors of the present record that no earlier one lists
  size_t last_listed_ = 0;    // the last value to be listed for the first time
  Encoder records_;
  size_t count_ = 0;
};

// Gives a new serial to the root and to all under it that have had none since `start`.
void renew_serials(const ValuePtr& root, uint64_t start) {
  const auto is_due = [&](const Value& value) { return value.serial < start; };
  if (!is_due(*root)) return;
  for (const ValuePtr* value : values_in_order(std::span(&root, 1), is_due)) {
    if (is_due(**value)) (*value)->serial = next_serial();
  }
}

}  // namespace

std::string write_cuts(std::span<const SavedValue> saved) { return CutWriter(saved).section(); }

// A lineage counts only for values that are older than its own. So data must be newer than its
// ancestors, wherever those stand in the table, and older than the lazy values that read it.
void read_cuts(std::string_view section, const Values& values) {
  Decoder in(section);
  const uint64_t start = next_serial();
  const size_t records = in.count();
  for (size_t i = 0; i < records; ++i) {
    Value& cut = *values[in.index(values.size())];
    const size_t length = in.count();
    auto lineage = std::make_shared<Lineage>();
    lineage->many = length > longest_complete_list;
    for (size_t k = 0; k < length; ++k) {
      const ValuePtr& ancestor = values[in.index(values.size())];
      renew_serials(ancestor, start);
      lineage->add(*ancestor);
    }
    cut.serial = next_serial();
    cut.lineage = std::move(lineage);
  }
  in.finish();
  if (records == 0) return;
  for (const ValuePtr& value : values) renew_serials(value, start);
}

}  // namespace tg::format
