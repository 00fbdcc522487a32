// Models: the tensors in layers, optimizers and dictionaries of them.
#include "api/models.h"

#include <unordered_set>

#include "api/boundary.h"
#include "base/options.h"
#include "format/onnx/source.h"
#include "train/checkpoint.h"

using namespace tg;
using namespace tg::api;

namespace {

// A dictionary counts once for each way to reach it, so a few that are shared can stand for more
// names than would fit in memory. No real model comes near these.
constexpr size_t most_entries = size_t{1} << 20;
constexpr size_t most_name_bytes = size_t{1} << 27;

using Entries = std::vector<Dict::Entry>;

// Nothing for an object that is no model.
std::optional<Entries> members_of(const Object& object) {
  const void* value = object.value.get();
  switch (object.kind) {
    case HandleKind::Dict: return static_cast<const Dict*>(value)->entries();
    case HandleKind::Layer: return dict_of(static_cast<const Layer*>(value)->state())->entries();
    case HandleKind::Optimizer:
      return dict_of(static_cast<const Optimizer*>(value)->state())->entries();
    case HandleKind::Graph: return dict_of(static_cast<const Graph*>(value)->state)->entries();
    case HandleKind::Onnx:
      return dict_of(static_cast<const onnx::Source*>(value)->state)->entries();
    default: return std::nullopt;
  }
}

void check_distinct(const Names& names) {
  std::unordered_set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) fail(Code::Argument, "two tensors are named \"", name, "\"");
  }
}

// The entry of each name, or null for one that is missing.
Tensors entries_named(const Names& names, const Dict& state, bool strict) {
  const Entries entries = state.entries();
  const std::unordered_map<std::string, ObjectPtr> objects(entries.begin(), entries.end());
  Tensors found(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const auto entry = objects.find(names[i]);
    if (entry != objects.end()) {
      found[i] = tensors_in(Dict(Entries{*entry})).tensors[0];
    } else if (strict) {
      fail(Code::Argument, "the state has no entry \"", names[i], "\"");
    }
  }
  return found;
}

}  // namespace

NamedTensors tg::api::state_of(void* model) {
  constexpr const char* wanted = "a layer, an optimizer, a graph, an ONNX model or a dict";
  struct Level {
    Entries entries;
    size_t prefix_size = 0;
    size_t next = 0;
  };
  const ObjectPtr& root = object_of(model, wanted);
  std::optional<Entries> members = members_of(*root);
  if (!members) fail(Code::Argument, "expected ", wanted, ", but got ", root->kind);

  NamedTensors state;
  std::vector<Level> levels = {{std::move(*members)}};
  std::string path;
  for (size_t entries = 0, name_bytes = 0; !levels.empty();) {
    Level& level = levels.back();
    if (level.next == level.entries.size()) {
      levels.pop_back();
      continue;
    }
    const auto [name, object] = std::move(level.entries[level.next++]);
    path.replace(level.prefix_size, path.npos, name);
    name_bytes += object->kind == HandleKind::Tensor ? path.size() : name.size();
    if (++entries > most_entries || name_bytes > most_name_bytes) {
      fail(Code::Argument, "the model has more than 2^20 entries or 2^27 bytes of names");
    }
    if (object->kind == HandleKind::Tensor) {
      state.names.push_back(path);
      state.tensors.push_back(std::static_pointer_cast<Tensor>(object->value));
      continue;
    }
    members = members_of(*object);
    if (!members) {
      fail(Code::Argument, "entry \"", path, "\" must be a tensor or a model, but is ",
           object->kind);
    }
    path += '.';
    levels.push_back({std::move(*members), path.size()});
  }
  check_distinct(state.names);
  return state;
}

tg_dict* tg_state_dict(void* model) {
  return make<tg_dict>("state_dict", [&] { return dict_of(state_of(model)); });
}

tg_dict* tg_parameters(void* model) {
  return make<tg_dict>("parameters", [&] {
    const NamedTensors state = state_of(model);
    NamedTensors marked;
    std::unordered_set<const Tensor*> seen;
    for (size_t i = 0; i < state.names.size(); ++i) {
      if (!state.tensors[i]->marked() || !seen.insert(state.tensors[i].get()).second) continue;
      marked.names.push_back(state.names[i]);
      marked.tensors.push_back(state.tensors[i]);
    }
    return dict_of(marked);
  });
}

tg_error* tg_load_state_dict(void* model, tg_dict* state, const char* options) {
  return attempt("load_state_dict", [&] {
    const NamedTensors targets = state_of(model);
    const bool strict = Options(options, {"strict"}).flag("strict", true);
    restore(targets, entries_named(targets.names, *get(state), strict));
  });
}
