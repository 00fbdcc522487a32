// The C++ object behind each kind of handle.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "api/handle.h"
#include "jit/jit.h"
#include "runtime/plan.h"
#include "tg.h"
#include "train/layer.h"
#include "train/optimizer.h"

namespace tg::onnx {
struct Source;
}

namespace tg::api {

class Dict {
 public:
  using Entry = std::pair<std::string, ObjectPtr>;

  Dict() = default;
  // With distinct names.
  explicit Dict(std::vector<Entry> entries);

  // Refuses a dictionary that holds this one, at any depth.
  void set(const std::string& name, ObjectPtr object);
  ObjectPtr get(const std::string& name) const;
  size_t size() const;
  // Null past the end.
  const char* name(size_t index) const;
  std::vector<Entry> entries() const;

 private:
  void check_outside(const ObjectPtr& object) const;

  mutable std::atomic<bool> nested_ = false;  // it is, or has been, an entry of a dictionary
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;  // which never moves a name
  std::unordered_map<std::string_view, size_t> places_;
};

// Refuses an entry that is no tensor, with `code`.
NamedTensors tensors_in(const Dict& dict, Code code = Code::Argument);
std::shared_ptr<Dict> dict_of(const NamedTensors& tensors);

struct NamedDevice {
  Device device;
  std::string name;
};

struct RuleList {
  std::mutex mutex;
  std::vector<Rule> rules;

  std::vector<Rule> copy() {
    const std::lock_guard lock(mutex);
    return rules;
  }
};

template <class C>
struct Behind;

template <class T, HandleKind Of>
struct BehindIs {
  using Type = T;
  static constexpr HandleKind kind = Of;
};

// clang-format off
template <> struct Behind<tg_blob> : BehindIs<std::string, HandleKind::Blob> {};
template <> struct Behind<tg_context> : BehindIs<Context, HandleKind::Context> {};
template <> struct Behind<tg_device> : BehindIs<NamedDevice, HandleKind::Device> {};
template <> struct Behind<tg_dict> : BehindIs<Dict, HandleKind::Dict> {};
template <> struct Behind<tg_graph> : BehindIs<Graph, HandleKind::Graph> {};
template <> struct Behind<tg_jit> : BehindIs<Jit, HandleKind::Jit> {};
template <> struct Behind<tg_layer> : BehindIs<Layer, HandleKind::Layer> {};
template <> struct Behind<tg_onnx> : BehindIs<onnx::Source, HandleKind::Onnx> {};
template <> struct Behind<tg_optimizer> : BehindIs<Optimizer, HandleKind::Optimizer> {};
template <> struct Behind<tg_program> : BehindIs<ProgramView, HandleKind::Program> {};
template <> struct Behind<tg_rules> : BehindIs<RuleList, HandleKind::Rules> {};
template <> struct Behind<tg_schedule> : BehindIs<Plan, HandleKind::Schedule> {};
template <> struct Behind<tg_target> : BehindIs<Target, HandleKind::Target> {};
template <> struct Behind<tg_tensor> : BehindIs<Tensor, HandleKind::Tensor> {};
template <> struct Behind<tg_token> : BehindIs<Token, HandleKind::Token> {};
// clang-format on

template <class C>
using Shared = std::shared_ptr<typename Behind<C>::Type>;

template <class C>
std::atomic<int64_t>* counter_of([[maybe_unused]] const Shared<C>& value) {
  if constexpr (std::is_same_v<C, tg_tensor>) return &value->context()->live_tensors;
  return nullptr;
}

template <class C>
ObjectPtr object_for(Shared<C> value) {
  std::atomic<int64_t>* counter = counter_of<C>(value);
  return std::make_shared<Object>(Behind<C>::kind, std::move(value), counter);
}

}  // namespace tg::api
