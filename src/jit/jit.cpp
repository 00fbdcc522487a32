#include "jit/jit.h"

#include <algorithm>

#include "base/error.h"
#include "base/lock.h"
#include "base/options.h"
#include "ir/variable.h"
#include "jit/as_graph.h"
#include "jit/capture.h"
#include "jit/sealing.h"
#include "runtime/create.h"
#include "runtime/group/attendance.h"

namespace tg {
namespace {

// One signature may need a few captures, as when a gradient is there on every second call.
constexpr ptrdiff_t most_variants = 4;

// Stops a JIT that calls itself without end before the stack runs out.
class Nesting {
 public:
  Nesting() {
    constexpr int deepest = 64;
    if (depth == deepest) {
      fail(Code::Jit, "JITs are nested more than ", deepest, " deep: does one call itself?");
    }
    ++depth;
  }
  ~Nesting() { --depth; }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;

 private:
  static inline thread_local int depth = 0;
};

// Whether a gradient could flow on from the tensor, to something that a capture would not see.
bool has_history(const TensorPtr& tensor) {
  const ValuePtr value = tensor->value();
  const Lock lock(tensor->context()->graph_mutex);
  return value->passes_gradient() && !value->inputs.empty();
}

void check_output_count(std::optional<size_t> asked, size_t made) {
  if (asked.value_or(made) == made) return;
  fail(Code::Jit, "the call has room for ", *asked, " outputs, but the function gives ", made);
}

[[noreturn]] void refuse_mode(bool training) {
  fail(Code::Jit, "the function was captured with training=", training ? "off" : "on",
       " and depends on that, but the call has training=", training ? "on" : "off",
       ": use a JIT for each mode, or recapture=2");
}

}  // namespace

Jit::Jit(ContextPtr context, Callee callee, bool named, const char* options)
    : context_(std::move(context)), callee_(std::move(callee)), named_(named) {
  constexpr int64_t most_captures = 1024;
  constexpr int64_t widest_beam = 64;
  constexpr double longest_search_seconds = 1e6;
  const Options parsed(options, {"warmup", "recapture", "reuse_outputs", "strict", "prune", "beam",
                                 "beam_seconds", "beam_log"});
  warmup_ = parsed.integer("warmup", 1, 0, INT32_MAX);
  most_signatures_ = parsed.integer("recapture", 0, 0, most_captures);
  strict_ = parsed.flag("strict", false);
  options_ = {parsed.flag("reuse_outputs", false),
              parsed.flag("prune", false),
              {static_cast<int>(parsed.integer("beam", 0, 0, widest_beam)),
               parsed.number("beam_seconds", SearchOptions().seconds, 0, longest_search_seconds),
               parsed.flag("beam_log", false)}};
}

Jit::Jit(std::shared_ptr<const Graph> graph, const char* options)
    : Jit(
          graph->context,
          [graph](const NamedTensors& inputs, size_t /*outputs*/) {
            return NamedTensors{graph->output_names, apply_graph(*graph, inputs.tensors)};
          },
          true, options) {
  graph_ = std::move(graph);
  input_names_ = graph_->input_names;
  state_names_.give(graph_->state);
  warmup_ = 0;
  record_graph();
}

// Even with jit=off, since a capture is what describes a JIT and what is saved of it.
void Jit::record_graph() { record({{}, std::nullopt, nullptr, {}}, signature_of(*graph_)); }

void Jit::set_dynamic(DynamicAxis axis) {
  check_variable(axis.name, axis.range);
  if (axis.range.min < 0) fail(Code::Argument, "the size of an axis can't be ", axis.range.min);
  const Hold calling(calling_);
  const std::lock_guard lock(mutex_);
  if (graph_ || !replays_.empty()) fail(Code::Jit, "the JIT has captured already");
  for (const DynamicAxis& other : dynamic_) {
    if (other.input == axis.input && other.axis == axis.axis) {
      fail(Code::Argument, "axis ", axis.axis, " of argument ", axis.input, " is dynamic already");
    }
    if (other.name == axis.name &&
        (other.range.min != axis.range.min || other.range.max != axis.range.max)) {
      fail(Code::Argument, axis.name, " has the range [", other.range.min, ", ", other.range.max,
           "] already");
    }
  }
  dynamic_.push_back(std::move(axis));
}

void Jit::reset() {
  if (!callee_) fail(Code::Jit, "a loaded JIT has no function to capture again");
  const Hold calling(calling_);
  plain_calls_ = 0;
  Replays dropped;
  {
    const std::lock_guard lock(mutex_);
    dropped.swap(replays_);
    if (!graph_) input_names_.reset();
  }
  if (graph_) record_graph();
}

std::shared_ptr<Replay> Jit::latest() const {
  const std::lock_guard lock(mutex_);
  return replays_.empty() ? nullptr : replays_.front();
}

Jit::Replays Jit::replays() const {
  const std::lock_guard lock(mutex_);
  return replays_;
}

void Jit::call(std::span<const TensorPtr> arguments, size_t outputs, const Token* token,
               const Deliver& deliver) {
  if (repeat_last_call({arguments, deliver, token}, outputs)) return;
  dispatch({Tensors(arguments.begin(), arguments.end()), outputs, token, deliver});
}

void Jit::call(const NamedTensors& arguments, const Token* token, const Deliver& deliver) {
  if (!named_) fail(Code::Argument, "the JIT's function takes arrays: call it with tg_jit_call");
  Tensors ordered;
  bool first = false;
  {
    const std::lock_guard lock(mutex_);
    first = !input_names_;
    if (first) input_names_ = arguments.names;
    ordered = in_order_of(*input_names_, arguments, Code::Jit);
  }
  try {
    dispatch({ordered, std::nullopt, token, deliver});
  } catch (...) {
    // The names may be what was wrong, so the next call chooses them anew.
    const std::lock_guard lock(mutex_);
    if (first && replays_.empty()) input_names_.reset();
    throw;
  }
}

NamedTensors Jit::invoke(const Request& request, const Tensors& arguments) {
  NamedTensors inputs = {{}, arguments};
  if (named_) {
    const std::lock_guard lock(mutex_);
    if (!input_names_) {
      fail(Code::Argument, "the JIT's function takes names: call it with tg_jit_call_dict");
    }
    inputs.names = *input_names_;
    if (inputs.names.size() != arguments.size()) {
      fail(Code::Jit, "the call has ", arguments.size(), " arguments, but the inputs are ",
           inputs.names.empty() ? "none" : join(inputs.names));
    }
  }
  const Nesting nesting;
  NamedTensors outputs = callee_(inputs, request.outputs.value_or(0));
  check_output_count(request.outputs, outputs.tensors.size());
  for (size_t i = 0; i < outputs.tensors.size(); ++i) {
    if (outputs.tensors[i]->context() == context_) continue;
    fail(Code::Jit, "output ", i, " belongs to another context than the JIT");
  }
  return outputs;
}

NamedTensors Jit::invoke_as_graph(const Request& request) {
  const Replays known = replays();
  std::vector<const Recording*> recordings;
  for (const std::shared_ptr<Replay>& replay : known) recordings.push_back(&replay->recording());
  NamedTensors outputs =
      apply_as_graph(context_, recordings, loaded_state_, {input_names(), request.arguments});
  check_output_count(request.outputs, outputs.tensors.size());
  return outputs;
}

void Jit::call_plainly(const Request& request) {
  const Hold calling(calling_);
  forget_captures_that_keep();
  NamedTensors outputs;
  std::vector<std::weak_ptr<Slot>> touched;
  {
    CallFrame frame(*context_, nullptr, strict_);
    outputs = invoke(request, request.arguments);
    touched = frame.touched();
  }
  // The function may have assigned already, so it is too late to cancel.
  realize_effects(*context_, outputs.tensors, touched);
  seal(context_, outputs.tensors);
  request.deliver(outputs.names, outputs.tensors);
}

// Inside another JIT's function this one is just a part of it.
void Jit::call_nested(const Request& request, const CallFrame& outer) {
  if (outer.recorder() != nullptr && (strict_ || outer.strict())) {
    fail(Code::Jit, "a JIT was called inside another JIT's capture, which strict=on refuses");
  }
  NamedTensors outputs = callee_ ? invoke(request, request.arguments) : invoke_as_graph(request);
  for (TensorPtr& output : outputs.tensors) {
    output = Tensor::make(context_, copy_of(output->value()));
  }
  request.deliver(outputs.names, outputs.tensors);
}

Signature Jit::signature_for(const Tensors& arguments) const {
  if (graph_) return signature_of(*graph_, arguments);
  std::vector<DynamicAxis> dynamic;
  {
    const std::lock_guard lock(mutex_);
    dynamic = dynamic_;
  }
  return signature_of(arguments, dynamic);
}

bool Jit::try_replay(const std::shared_ptr<Replay>& replay, const Request& request,
                     const Signature& signature) {
  const Recording& recording = replay->recording();
  if (recording.arguments != signature.arguments || !recording.suits_mode(context_->training())) {
    return false;
  }
  check_output_count(request.outputs, recording.returned);
  const Verdict verdict =
      run_replay(*replay, {request.arguments, request.deliver, request.token, &signature});
  if (verdict == Verdict::Stale) return false;
  if (verdict == Verdict::Plain) {
    if (strict_ || !callee_) {
      fail(
          Code::Jit, "an argument is also state of the JIT, or has a history, so the call can't ",
          "be replayed, ",
          callee_ ? "which strict=on refuses" : "and a loaded JIT has no function to call instead");
    }
    call_plainly(request);
  }
  const std::lock_guard lock(mutex_);
  const auto place = std::ranges::find(replays_, replay);
  if (place != replays_.end()) std::rotate(replays_.begin(), place, place + 1);
  return true;
}

// The commonest call, which is told apart at the least cost. Anything unusual goes the long way.
bool Jit::repeat_last_call(const ReplayCall& call, size_t outputs) {
  if (strict_ || !context_->jit_enabled() || CallFrame::innermost(*context_) != nullptr) {
    return false;
  }
  const std::shared_ptr<Replay> replay = latest();
  if (!replay || replay->collectives() > 0) return false;
  const Recording& recording = replay->recording();
  if (recording.returned != outputs || !recording.suits_mode(context_->training())) {
    return false;
  }
  if (call.token != nullptr) stop_if_cancelled(call.token);
  return run_replay(*replay, call) == Verdict::Done;
}

Verdict Jit::run_replay(Replay& replay, const ReplayCall& call) {
  // A plain call may be writing the same tensors.
  std::optional<Hold> turn;
  if (replay.writes()) turn.emplace(calling_);
  const Verdict verdict = replay.run(call);
  const std::optional<bool>& mode = replay.recording().mode_left;
  if (verdict == Verdict::Done && mode) context_->set_training(*mode);
  return verdict;
}

// When the function runs again it keeps new tensors, which the older captures would not write.
void Jit::forget_captures_that_keep() {
  Replays dropped;
  Replays staying;
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<Replay>& replay : replays_) {
    const bool keeps =
        std::ranges::count(replay->recording().places, Place::Kind::Kept, &Place::kind) != 0;
    (keeps ? dropped : staying).push_back(replay);
  }
  replays_.swap(staying);
}

// Drops the captures used longest ago, or refuses a new signature or mode.
void Jit::make_room(const Signature& signature) {
  using Key = std::pair<std::vector<ArgumentType>, bool>;
  const Key wanted = {signature.arguments, context_->training()};
  const auto key_of = [&](const std::shared_ptr<Replay>& replay) {
    const Recording& recording = replay->recording();
    return Key(recording.arguments, recording.mode_needed.value_or(wanted.second));
  };
  Replays dropped;
  const std::lock_guard lock(mutex_);
  if (!replays_.empty() && std::ranges::count(replays_, wanted, key_of) == 0 &&
      most_signatures_ == 0 && !graph_) {
    const std::vector<ArgumentType>& captured = replays_.front()->recording().arguments;
    if (captured == signature.arguments) refuse_mode(wanted.second);
    refuse_mismatch(captured, signature, input_names_.value_or(Names()));
  }
  std::vector<Key> keys = {wanted};
  ptrdiff_t variants = 1;
  for (std::shared_ptr<Replay>& replay : std::exchange(replays_, {})) {
    const Key own = key_of(replay);
    if (std::ranges::count(keys, own) == 0 && (graph_ || keys.size() < most_signatures_)) {
      keys.push_back(own);
    }
    const bool stays =
        own == wanted ? ++variants <= most_variants : std::ranges::count(keys, own) != 0;
    (stays ? replays_ : dropped).push_back(std::move(replay));
  }
}

std::shared_ptr<Replay> Jit::record(const Request& request, const Signature& signature) {
  make_room(signature);
  forget_captures_that_keep();
  // A graph needs only its arguments' types.
  Recording recording =
      capture(context_, signature, graph_ ? Tensors() : request.arguments, strict_,
              [&](const Tensors& stand_ins) { return invoke(request, stand_ins); });
  const auto computes = [](const Output& output) { return output.node.op() != Op::Param; };
  if (!graph_ && std::ranges::none_of(recording.function.outputs, computes) &&
      recording.results.size() == recording.returned) {
    fail(Code::Jit, "the function computes nothing, so there is nothing to capture");
  }
  Ints variables;
  for (const Sym& value : signature.values) variables.push_back(evaluate(value, {}));
  auto replay =
      std::make_shared<Replay>(context_, std::move(recording), options_, variables, request.token);
  const std::lock_guard lock(mutex_);
  replays_.insert(replays_.begin(), replay);
  return replay;
}

void Jit::capture_and_replay(const Request& request, const Signature& signature) {
  std::shared_ptr<Replay> replay;
  try {
    replay = record(request, signature);
  } catch (const Error& error) {
    // A gradient may have found nothing because what it wanted lies behind an argument.
    const bool unseen =
        error.code() == Code::Argument && std::ranges::any_of(request.arguments, has_history);
    if (!unseen || strict_) throw;
    return call_plainly(request);
  }
  // A capture is stale at once only if the function, or another thread, changed what it had read.
  if (!try_replay(replay, request, signature)) call_plainly(request);
}

void Jit::dispatch(const Request& request) {
  const std::shared_ptr<Replay> likeliest = latest();
  // The other ranks' calls are waiting for this one, even if it is refused.
  std::optional<Attendance> attendance;
  if (likeliest && likeliest->collectives() > 0) attendance.emplace(*context_);
  stop_if_cancelled(request.token);
  for (size_t i = 0; i < request.arguments.size(); ++i) {
    if (request.arguments[i]->context() == context_) continue;
    fail(Code::Device, "argument ", i, " belongs to another context than the JIT");
  }
  if (const CallFrame* outer = CallFrame::innermost(*context_);
      outer != nullptr && !outer->paused()) {
    return call_nested(request, *outer);
  }
  if (!callee_) return call_loaded(request);
  if (strict_) check_strictly(request.arguments);
  const Signature signature = signature_for(request.arguments);
  if (!context_->jit_enabled()) return call_plainly(request);

  if (likeliest && try_replay(likeliest, request, signature)) return;
  const Hold calling(calling_);
  for (const std::shared_ptr<Replay>& replay : replays()) {
    if (try_replay(replay, request, signature)) return;
  }
  if (plain_calls_ < warmup_) {
    call_plainly(request);
    ++plain_calls_;
    return;
  }
  capture_and_replay(request, signature);
}

}  // namespace tg
