// A map of bounded size that forgets what was used least recently. Any thread may use it.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace tg {

template <class Key, class Value>
class LruCache {
 public:
  explicit LruCache(size_t capacity) : capacity_(capacity) {}

  // Null if absent.
  std::shared_ptr<Value> find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    order_.splice(order_.begin(), order_, found->second.place);
    return found->second.value;
  }

  // Keeps the entry that is there already, if any.
  void insert(const Key& key, std::shared_ptr<Value> value) {
    Order added(1);
    const std::lock_guard lock(mutex_);
    const auto [entry, fresh] = entries_.try_emplace(key, Entry{std::move(value), added.begin()});
    if (!fresh) return;
    added.front() = &entry->first;
    order_.splice(order_.begin(), added);
    if (entries_.size() <= capacity_) return;
    entries_.erase(entries_.find(*order_.back()));
    order_.pop_back();
  }

  size_t size() const {
    const std::lock_guard lock(mutex_);
    return entries_.size();
  }

 private:
  using Order = std::list<const Key*>;
  struct Entry {
    std::shared_ptr<Value> value;
    typename Order::iterator place;
  };

  size_t capacity_;
  mutable std::mutex mutex_;
  std::unordered_map<Key, Entry> entries_;
  Order order_;  // the most recent first
};

}  // namespace tg
