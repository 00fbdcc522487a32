// Decides, for each call, whether to run the function, capture it or replay it.
#pragma once

#include <functional>
#include <mutex>

#include "jit/snapshot.h"

namespace tg {

class Jit {
 public:
  // Gets the inputs, with their names if it is a function of names, and the number of outputs that
  // a caller of the array form has room for.
  using Callee = std::function<NamedTensors(const NamedTensors& inputs, size_t outputs)>;

  Jit(ContextPtr context, Callee callee, bool named, const char* options);
  // Compiles at once.
  Jit(std::shared_ptr<const Graph> graph, const char* options);
  // A loaded JIT, which has no function. The recordings have been checked.
  explicit Jit(Snapshot snapshot);

  const ContextPtr& context() const { return context_; }
  void set_dynamic(DynamicAxis axis);
  void call(std::span<const TensorPtr> arguments, size_t outputs, const Token* token,
            const Deliver& deliver);
  void call(const NamedTensors& arguments, const Token* token, const Deliver& deliver);
  void reset();
  // The capture used last, or null.
  std::shared_ptr<Replay> latest() const;
  size_t capture_count() const;
  // Empty for a function of arrays.
  Names input_names() const;

  void name_state(const NamedTensors& tensors);
  // Both refuse before capture.
  State state() const;
  Snapshot snapshot() const;

 private:
  using Replays = std::vector<std::shared_ptr<Replay>>;
  struct Request {
    const Tensors& arguments;
    std::optional<size_t> outputs;
    const Token* token;
    const Deliver& deliver;
  };

  Replays replays() const;
  void dispatch(const Request& request);
  NamedTensors invoke(const Request& request, const Tensors& arguments);
  NamedTensors invoke_as_graph(const Request& request);
  void call_plainly(const Request& request);
  void call_nested(const Request& request, const CallFrame& outer);
  void call_loaded(const Request& request);
  Signature signature_for(const Tensors& arguments) const;
  bool try_replay(const std::shared_ptr<Replay>& replay, const Request& request,
                  const Signature& signature);
  bool repeat_last_call(const ReplayCall& call, size_t outputs);
  Verdict run_replay(Replay& replay, const ReplayCall& call);
  std::shared_ptr<Replay> record(const Request& request, const Signature& signature);
  void record_graph();
  void capture_and_replay(const Request& request, const Signature& signature);
  void forget_captures_that_keep();
  void make_room(const Signature& signature);

  ContextPtr context_;
  Callee callee_;  // empty for a loaded JIT
  std::shared_ptr<const Graph> graph_;
  bool named_;
  int64_t warmup_ = 1;
  size_t most_signatures_ = 0;  // 0 refuses a second
  bool strict_ = false;
  ReplayOptions options_;
  State loaded_state_;  // which nothing else may keep alive
  SlotPtr random_;      // a loaded JIT's own stream

  // Held while the function runs, so that other callers wait for a capture instead of making one.
  std::recursive_mutex calling_;
  int64_t plain_calls_ = 0;

  mutable std::mutex mutex_;  // for the rest
  std::optional<Names> input_names_;
  std::vector<DynamicAxis> dynamic_;
  StateNames state_names_;
  Replays replays_;  // the one used last is first
};

}  // namespace tg
