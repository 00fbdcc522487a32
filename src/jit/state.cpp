#include "jit/state.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/lock.h"
#include "runtime/realize.h"
#include "runtime/transfer.h"

namespace tg {

static_assert(sizeof(RandomState) == 2 * sizeof(int64_t));

void StateNames::give(const NamedTensors& tensors) {
  std::unordered_set<const Slot*> renamed;
  for (size_t i = 0; i < tensors.names.size(); ++i) {
    const std::string& name = tensors.names[i];
    if (name == random_state_name) fail(Code::Argument, "the name \"", name, "\" is reserved");
    if (tensors.tensors[i]->is_view()) {
      fail(Code::Argument, "\"", name, "\" is a view: name the tensor that it is a view of");
    }
    if (!renamed.insert(tensors.tensors[i]->slot().get()).second) {
      fail(Code::Argument, "\"", name, "\" is the same tensor as an earlier one");
    }
  }
  const std::unordered_set<std::string_view> wanted(tensors.names.begin(), tensors.names.end());
  decltype(names_) names;
  for (const auto& [name, held] : names_) {
    const SlotPtr slot = held.lock();
    if (!slot || renamed.contains(slot.get())) continue;
    if (wanted.contains(name)) fail(Code::Argument, "another tensor is named \"", name, "\"");
    names.emplace_back(name, held);
  }
  for (size_t i = 0; i < tensors.names.size(); ++i) {
    names.emplace_back(tensors.names[i], tensors.tensors[i]->slot());
  }
  names_ = std::move(names);
}

void StateNames::restore(const State& state) {
  for (const StateEntry& entry : state) {
    if (!entry.slot->holds_gradient) names_.emplace_back(entry.name, entry.slot);
  }
}

State StateNames::state_of(std::span<const Recording* const> recordings) const {
  // In the order of their making, which the order of the captures can't change.
  std::map<uint64_t, StateEntry> unnamed;
  for (const Recording* recording : recordings) {
    for (const Place& place : recording->places) {
      const SlotPtr slot = place.outside ? place.outside : place.kept.lock();
      if (!slot) continue;
      StateEntry& entry = unnamed[slot->serial];
      entry = {"", slot, entry.written || place.written};
    }
  }
  State state;
  std::unordered_set<std::string> taken;
  std::unordered_map<const Slot*, size_t> places;
  const auto add = [&](StateEntry entry, std::string name) {
    while (!taken.insert(name).second) name += '_';
    entry.name = std::move(name);
    places[entry.slot.get()] = state.size();
    state.push_back(std::move(entry));
  };
  for (const auto& [name, held] : names_) {
    const SlotPtr slot = held.lock();
    if (auto entry = slot ? unnamed.extract(slot->serial) : decltype(unnamed)::node_type()) {
      add(std::move(entry.mapped()), name);
    }
  }
  for (const bool gradients : {false, true}) {
    for (const auto& [serial, entry] : unnamed) {
      if (entry.slot->holds_gradient != gradients) continue;
      const auto owner = places.find(entry.slot->gradient_of.lock().get());
      add(entry, owner != places.end() ? state[owner->second].name + ".grad"
                                       : concat("state_", state.size()));
    }
  }
  return state;
}

NamedTensors live_tensors(const State& state) {
  NamedTensors named;
  std::unordered_map<const Slot*, Tensor*> owners;
  for (const auto& [name, slot, written, tensor] : state) {
    const Lock lock(slot->context->graph_mutex);
    const ValuePtr& value = slot->value();
    if (!slot->holds_gradient) {
      named.tensors.push_back(tensor ? tensor : std::make_shared<Tensor>(slot, value->type.device));
      owners[slot.get()] = named.tensors.back().get();
    } else {
      const auto owner = owners.find(slot->gradient_of.lock().get());
      if (owner != owners.end()) owner->second->share_gradient(slot);
      if (!value) continue;
      named.tensors.push_back(Tensor::make(slot->context, copy_of(value)));
    }
    named.names.push_back(name);
  }
  return named;
}

ValuePtr random_value(Context& context, int device, RandomState state) {
  BufferPtr buffer =
      copy_from_host(context, device, reinterpret_cast<const std::byte*>(&state), sizeof state);
  return data_value({DType::Int64, {2}, device}, std::move(buffer));
}

SlotPtr random_slot(const Device& device, RandomState state) {
  auto slot = std::make_shared<Slot>(device.context, false);
  slot->set(random_value(*device.context, device.index, state));
  return slot;
}

RandomState random_state_in(const SlotPtr& slot) {
  int64_t words[2];
  const BufferPtr buffer = buffers_of(*slot->context, {read_slot(slot)})[0];
  copy_bytes(nullptr, reinterpret_cast<std::byte*>(words), buffer->memory(), buffer->data(),
             sizeof words);
  return {static_cast<uint64_t>(words[0]), words[1]};
}

}  // namespace tg
