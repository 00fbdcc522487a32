// Dictionaries.
#include <unordered_set>

#include "api/boundary.h"

namespace tg::api {

Dict::Dict(std::vector<Entry> entries) {
  for (Entry& entry : entries) {
    if (entry.second->kind == HandleKind::Dict) {
      static_cast<const Dict*>(entry.second->value.get())->nested_ = true;
    }
    places_.emplace(entries_.emplace_back(std::move(entry)).first, places_.size());
  }
}

// Refuses an object that is this dictionary, or holds it at any depth.
void Dict::check_outside(const ObjectPtr& object) const {
  std::vector<ObjectPtr> unvisited = {object};
  std::unordered_set<const void*> seen;
  while (!unvisited.empty()) {
    const ObjectPtr next = std::move(unvisited.back());
    unvisited.pop_back();
    if (next->kind != HandleKind::Dict || !seen.insert(next->value.get()).second) continue;
    if (next->value.get() == this) fail(Code::Argument, "a dict can't contain itself");
    for (Entry& entry : static_cast<const Dict*>(next->value.get())->entries()) {
      unvisited.push_back(std::move(entry.second));
    }
  }
}

void Dict::set(const std::string& name, ObjectPtr object) {
  if (object->kind == HandleKind::Dict) {
    static_cast<const Dict*>(object->value.get())->nested_ = true;
    // So nesting from the inside out does not search the whole at each level.
    if (nested_) check_outside(object);
  }
  const std::lock_guard lock(mutex_);
  if (const auto found = places_.find(name); found != places_.end()) {
    // The old entry goes with the argument, after the lock.
    entries_[found->second].second.swap(object);
    return;
  }
  entries_.emplace_back(name, std::move(object));
  try {
    places_.emplace(entries_.back().first, entries_.size() - 1);
  } catch (...) {
    entries_.pop_back();
    throw;
  }
}

ObjectPtr Dict::get(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = places_.find(name);
  if (found == places_.end()) fail(Code::Argument, "the dict has no entry \"", name, "\"");
  return entries_[found->second].second;
}

size_t Dict::size() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

const char* Dict::name(size_t index) const {
  const std::lock_guard lock(mutex_);
  return index < entries_.size() ? entries_[index].first.c_str() : nullptr;
}

std::vector<Dict::Entry> Dict::entries() const {
  const std::lock_guard lock(mutex_);
  return {entries_.begin(), entries_.end()};
}

NamedTensors tensors_in(const Dict& dict, Code code) {
  NamedTensors found;
  for (auto& [name, object] : dict.entries()) {
    if (object->kind != HandleKind::Tensor) {
      fail(code, "entry \"", name, "\" must be a tensor, but is ", object->kind);
    }
    found.names.push_back(std::move(name));
    found.tensors.push_back(std::static_pointer_cast<Tensor>(object->value));
  }
  return found;
}

std::shared_ptr<Dict> dict_of(const NamedTensors& tensors) {
  auto dict = std::make_shared<Dict>();
  for (size_t i = 0; i < tensors.names.size(); ++i) {
    dict->set(tensors.names[i], object_for<tg_tensor>(tensors.tensors[i]));
  }
  return dict;
}

}  // namespace tg::api

using namespace tg::api;

tg_dict* tg_dict_new() {
  return make<tg_dict>("dict_new", [] { return std::make_shared<Dict>(); });
}

tg_error* tg_dict_set(tg_dict* dict, const char* name, void* handle) {
  return attempt("dict_set", [&] {
    const std::shared_ptr<Dict> known = get(dict);
    const ObjectPtr& object = object_of(handle);
    known->set(not_null(name, "name"), object);
  });
}

void* tg_dict_get(tg_dict* dict, const char* name) {
  try {
    const tg::Visit visit;
    return make_handle(get(dict)->get(not_null(name, "name")));
  } catch (...) {
    return handle_for_exception("dict_get");
  }
}

int64_t tg_dict_size(tg_dict* dict) {
  return ask<int64_t>(-1, [&] { return static_cast<int64_t>(get(dict)->size()); });
}

const char* tg_dict_name(tg_dict* dict, size_t index) {
  return ask<const char*>(nullptr, [&] { return get(dict)->name(index); });
}

tg_error* tg_dict_tensors(tg_dict* dict, size_t count, tg_tensor** tensors) {
  return attempt("dict_tensors", [&] {
    hand_out(array_of(tensors, count, "tensors"), [&] {
      tg::Tensors found = tensors_in(*get(dict)).tensors;
      if (found.size() != count) {
        fail(tg::Code::Argument, "the dict has ", found.size(), " entries, not ", count);
      }
      return found;
    });
  });
}
