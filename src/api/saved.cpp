#include "api/saved.h"

namespace tg::api {
namespace {

using format::Kind;

class Flattener {
 public:
  size_t add(const ObjectPtr& object, int depth) {
    if (const auto found = places_.find(object->value); found != places_.end()) {
      return found->second;
    }
    table.push_back(entry_for(*object, depth));
    places_.emplace(object->value, table.size() - 1);
    return table.size() - 1;
  }

  format::Objects table;

 private:
  format::Object entry_for(const Object& object, int depth) {
    const std::shared_ptr<void>& value = object.value;
    switch (object.kind) {
      case HandleKind::Dict:
        return {Kind::Dict, entries_of(*static_cast<Dict*>(value.get()), depth)};
      case HandleKind::Tensor: return {Kind::Tensor, value};
      case HandleKind::Blob: return {Kind::Blob, value};
      case HandleKind::Graph: return {Kind::Graph, value};
      case HandleKind::Context: return {Kind::Settings, value};
      case HandleKind::Target: return {Kind::Target, value};
      case HandleKind::Jit: return {Kind::Jit, value};
      case HandleKind::Schedule: return {Kind::Schedule, value};
      case HandleKind::Program: return {Kind::Program, value};
      case HandleKind::Rules:
        return {Kind::Rules,
                std::make_shared<std::vector<Rule>>(static_cast<RuleList*>(value.get())->copy())};
      case HandleKind::Device:
        fail(Code::Argument, "a device can't be saved: save its tg_device_target");
      case HandleKind::Layer:
        fail(Code::Argument, "a layer can't be saved: save its tg_state_dict");
      case HandleKind::Onnx:
        fail(Code::Argument, "an ONNX model can't be saved: save its tg_onnx_graph");
      case HandleKind::Optimizer:
        fail(Code::Argument, "an optimizer can't be saved: save its tg_optimizer_state");
      default: fail(Code::Argument, object.kind, " can't be saved");
    }
  }

  std::shared_ptr<format::Entries> entries_of(const Dict& dict, int depth) {
    if (depth >= format::deepest_dict) {
      fail(Code::Unsupported, "dicts are nested more than ", format::deepest_dict, " deep");
    }
    auto entries = std::make_shared<format::Entries>();
    for (auto& [name, object] : dict.entries()) {
      entries->emplace_back(std::move(name), add(object, depth + 1));
    }
    return entries;
  }

  std::unordered_map<std::shared_ptr<void>, size_t> places_;
};

template <class C>
ObjectPtr as(const format::Object& entry) {
  return object_for<C>(std::static_pointer_cast<typename Behind<C>::Type>(entry.value));
}

ObjectPtr object_from(const format::Object& entry, const std::vector<ObjectPtr>& earlier) {
  switch (entry.kind) {
    case Kind::Dict: {
      std::vector<Dict::Entry> entries;
      for (const auto& [name, place] : *static_cast<format::Entries*>(entry.value.get())) {
        entries.emplace_back(name, earlier[place]);
      }
      return object_for<tg_dict>(std::make_shared<Dict>(std::move(entries)));
    }
    case Kind::Rules: {
      auto list = std::make_shared<RuleList>();
      list->rules = std::move(*static_cast<std::vector<Rule>*>(entry.value.get()));
      return object_for<tg_rules>(std::move(list));
    }
    case Kind::Tensor: return as<tg_tensor>(entry);
    case Kind::Blob: return as<tg_blob>(entry);
    case Kind::Graph: return as<tg_graph>(entry);
    case Kind::Settings: return as<tg_context>(entry);
    case Kind::Target: return as<tg_target>(entry);
    case Kind::Jit: return as<tg_jit>(entry);
    case Kind::Schedule: return as<tg_schedule>(entry);
    case Kind::Program: return as<tg_program>(entry);
    default: fail(Code::Internal, "internal error: a loaded object has no kind of handle");
  }
}

}  // namespace

format::Objects to_table(const ObjectPtr& root) {
  Flattener flattener;
  flattener.add(root, 0);
  return std::move(flattener.table);
}

ObjectPtr from_table(const format::Objects& table) {
  std::vector<ObjectPtr> objects;
  objects.reserve(table.size());
  for (const format::Object& entry : table) objects.push_back(object_from(entry, objects));
  return objects.back();
}

}  // namespace tg::api
