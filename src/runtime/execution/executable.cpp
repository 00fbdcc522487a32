#include "runtime/execution/executable.h"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <set>

#include "base/checked.h"
#include "base/short_array.h"
#include "ir/check.h"
#include "ir/interpreter.h"
#include "ir/print.h"
#include "ir/sym.h"
#include "ir/traverse.h"
#include "ir/variable.h"
#include "ir/verify.h"
#include "runtime/execution/gpu_run.h"
#include "runtime/execution/profile.h"
#include "runtime/execution/search.h"
#include "runtime/group/exchange.h"

namespace tg {
namespace {

void log_schedule(Context& context, const Schedule& schedule) {
  std::string text = concat("schedule of ", schedule.steps.size(), " kernels\n");
  for (const Step& step : schedule.steps) {
    constexpr const char* roles[] = {"input", "output", "slot", "hoisted"};
    std::vector<std::string> names;
    for (const Memory& memory : step.buffers) {
      names.push_back(concat(roles[static_cast<int>(memory.role)], memory.index));
    }
    const std::span<const std::string> all = names;
    text += concat("  ", name_of(step.kernel), ": ", join(all.first(step.written)), " <- ",
                   join(all.subspan(step.written)), "\n");
    if (context.logs(Debug::Graphs)) text += print_kernel(step.kernel);
  }
  context.log(std::move(text));
}

size_t count_arguments(const Step& step) { return step.buffers.size() + step.scalars.size(); }

size_t most_arguments(std::span<const Step> steps) {
  size_t most = 0;
  for (const Step& step : steps) most = std::max(most, count_arguments(step));
  return most;
}

// A kernel reports only that a check failed, so this names each kind that the function has.
std::string failure_in(const Function& function) {
  std::set<Check> checks;
  std::vector<std::string> sizes;
  for (const Node& node : topological_order(roots_of(function.outputs))) {
    if (node.op() == Op::Checked) checks.insert(check_of(node));
    if (node.op() != Op::Gather && node.op() != Op::Scatter) continue;
    std::string size = concat(node.source(0).shape()[node.arg(0)]);
    if (std::ranges::count(sizes, size) == 0) sizes.push_back(std::move(size));
  }
  if (checks.empty() || !sizes.empty()) checks.insert(Check::Index);
  std::string text;
  for (const Check check : std::views::reverse(checks)) {
    text += concat(text.empty() ? "" : ", or else ", failure_of(check));
  }
  if (sizes.empty()) return text;
  return concat(text, " for ", sizes.size() == 1 ? "an axis of size " : "one of the axes of sizes ",
                join(sizes));
}

// The arenas and scratch memory of one run, and the steps run in them. All is allocated first,
// since a step may overwrite an input.
class Run {
 public:
  Run(Context& context, const Function& function, const Schedule& schedule,
      const Arguments& arguments, std::span<const Step> steps, std::span<const ProgramPtr> programs,
      LaunchHistories* launches)
      : context_(context),
        function_(function),
        arguments_(arguments),
        steps_(steps),
        programs_(programs),
        in_prologue_(steps.data() != schedule.steps.data()),
        room_(most_arguments(steps)) {
    if (!schedule.slots.empty()) {
      layout_ = lay_out_arenas(schedule, arguments.scalars);
      for (const auto& [device, bytes] : layout_.bytes_by_device) {
        arenas_.push_back(context.allocate(bytes, device));
      }
    }
    int64_t scratch = 0;
    for (const ProgramPtr& program : programs) {
      const int workers = program->tasks == 1 ? 1 : context.settings().threads;
      scratch = std::max(scratch, checked_mul(program->scratch_bytes, workers));
    }
    if (scratch > 0) scratch_ = context.allocate(scratch);
    if (arguments.token != nullptr) {
      sorted_inputs_ = arguments.inputs;
      std::ranges::sort(sorted_inputs_);
    }
    if (launches != nullptr) gpus_.emplace(context, *launches, steps, programs, arguments.scalars);
  }

  void run() {
    for (size_t i = 0; i < steps_.size(); ++i) step(steps_[i], *programs_[i]);
    if (gpus_) gpus_->flush();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t usual_arguments = 32;

  void step(const Step& step, const Program& program) {
    const std::span<int64_t> args = room_.items().first(count_arguments(step));
    auto next = args.begin();
    for (const Memory& memory : step.buffers) {
      *next++ = reinterpret_cast<intptr_t>(address_of(memory)) + memory.skipped_bytes;
    }
    for (const int64_t scalar : step.scalars) *next++ = arguments_.scalars[scalar];
    if (step.copies && args[0] == args[1]) return;
    // Once an input has been overwritten there is no way back.
    if (arguments_.token != nullptr && !committed_) {
      stop_if_cancelled(arguments_.token);
      committed_ = overwrites_input(step);
    }
    const bool timed = kernels_are_timed(context_);
    if (gpus_) gpus_->fetch_operands(step, args);
    const auto start = timed ? time_when_idle(step) : Clock::time_point();
    const bool in_range = launch(step, program, args);
    context_.kernels_run.fetch_add(1, std::memory_order_relaxed);
    if (timed) {
      const Clock::duration taken = time_when_idle(step) - start;
      const int64_t index = in_prologue_ ? -1 : &step - steps_.data();
      report_run(context_, program.name, {{}, step.buffers[0].device, start, taken, index}, step,
                 args, arguments_.scalars);
    }
    if (!in_range) fail(Code::Argument, failure_in(function_));
  }

  bool launch(const Step& step, const Program& program, std::span<const int64_t> args) {
    const int device = step.buffers[0].device;
    if (gpus_ && (is_gpu(device) || is_transfer(step))) return gpus_->step(step, program, args);
    if (!program.code) {
      run_collective(context_, step.kernel, args);
      return true;
    }
    return program.run(context_.backend(device), args, scratch_ ? scratch_->data() : nullptr);
  }

  Clock::time_point time_when_idle(const Step& step) {
    if (gpus_) {
      gpus_->flush();
      for (const Memory& memory : step.buffers) context_.backend(memory.device).wait();
    }
    return Clock::now();
  }

  std::byte* address_of(const Memory& memory) const {
    switch (memory.role) {
      case Role::Input: return arguments_.inputs[memory.index];
      case Role::Output: return arguments_.outputs[memory.index];
      case Role::Hoisted: return arguments_.hoisted[memory.index];
      default: break;
    }
    return arenas_[layout_.arena_of(memory.device)]->data() + layout_.offsets[memory.index];
  }

  bool overwrites_input(const Step& step) const {
    return std::ranges::any_of(
        std::span(step.buffers).first(step.written), [&](const Memory& memory) {
          return memory.role == Role::Output &&
                 std::ranges::binary_search(sorted_inputs_, address_of(memory));
        });
  }

  Context& context_;
  const Function& function_;
  const Arguments& arguments_;
  std::span<const Step> steps_;
  std::span<const ProgramPtr> programs_;
  bool in_prologue_;
  ShortArray<int64_t, usual_arguments> room_;
  ArenaLayout layout_;
  std::vector<BufferPtr> arenas_;
  BufferPtr scratch_;
  std::optional<GpuRun> gpus_;
  std::vector<std::byte*> sorted_inputs_;  // if the run can be cancelled
  bool committed_ = false;
};

}  // namespace

size_t ArenaLayout::arena_of(int device) const {
  return std::ranges::find(bytes_by_device, device, &std::pair<int, int64_t>::first) -
         bytes_by_device.begin();
}

ArenaLayout lay_out_arenas(const Schedule& schedule, std::span<const int64_t> scalars) {
  ArenaLayout layout;
  for (const ArenaSlot& slot : schedule.slots) {
    const size_t arena = layout.arena_of(slot.device);
    if (arena == layout.bytes_by_device.size()) layout.bytes_by_device.emplace_back(slot.device, 0);
    int64_t& bytes = layout.bytes_by_device[arena].second;
    layout.offsets.push_back(bytes);
    bytes = checked_add(bytes, round_up(evaluate(slot.bytes, scalars), buffer_alignment));
  }
  return layout;
}

Executable::Executable(Context& context, Function function) : function_(std::move(function)) {
  const Nodes roots = roots_of(function_.outputs);
  if (context.logs(Debug::Graphs)) context.log("graph\n" + print_graph(roots));
  verify(roots);
  if (std::ranges::any_of(roots, &Node::has_variables)) guard_ = AccessGuard(function_);
  if (context.settings().interpret) {
    for (const Output& output : function_.outputs) {
      schedule_.outputs.push_back(
          {row_major_strides(output.node.shape()), output.donor != no_donor});
    }
    return;
  }
  const Gpus gpus = gpus_of(context, function_);
  schedule_ =
      make_schedule(function_, context.backend(0).target(), context.settings().optimisations, gpus);
  if (!gpus.empty()) {
    prologue_launches_ = std::make_shared<LaunchHistories>();
    launches_ = std::make_shared<LaunchHistories>();
  }
  tunings_.resize(schedule_.steps.size());
  if (context.logs(Debug::Schedules)) log_schedule(context, schedule_);
}

Executable::Executable(Function function, Schedule schedule, std::span<const ProgramPtr> programs,
                       std::string cpu)
    : function_(std::move(function)),
      schedule_(std::move(schedule)),
      tunings_(schedule_.steps.size()),
      native_cpu_(std::move(cpu)),
      compiled_(true),
      prologue_(programs.begin(), programs.begin() + std::ssize(schedule_.prologue)),
      programs_(programs.begin() + std::ssize(schedule_.prologue), programs.end()) {}

std::string Executable::kernel_name(size_t step) const {
  if (is_transfer(schedule_.steps[step])) return transfer_name;
  return native_cpu_.empty() ? name_of(schedule_.steps[step].kernel) : programs_[step]->name;
}

void Executable::compile(Context& context) {
  if (compiled_.load(std::memory_order_acquire)) return;
  const std::lock_guard lock(compiling_);
  if (compiled_) return;
  prologue_ = programs_for(context, schedule_.prologue);
  programs_ = programs_for(context, schedule_.steps);
  compiled_ = true;
}

void Executable::tune(Context& context, std::span<const int64_t> scalars,
                      const SearchOptions& options, const Token* token) {
  guard_.check(scalars);
  compile(context);
  const std::vector<Tuned> tuned =
      beam_search(context, schedule_.steps, programs_, scalars, options, token);
  for (size_t i = 0; i < tuned.size(); ++i) {
    programs_[i] = tuned[i].program;
    tunings_[i] = tuned[i].tuning;
  }
}

void Executable::run(Context& context, const Arguments& arguments) {
  stop_if_cancelled(arguments.token);
  guard_.check(arguments.scalars);
  if (context.settings().interpret) {
    const std::vector<const void*> inputs(arguments.inputs.begin(), arguments.inputs.end());
    const std::vector<void*> outputs(arguments.outputs.begin(), arguments.outputs.end());
    return interpret(roots_of(function_.outputs), inputs, arguments.scalars, outputs,
                     exchanger_for(context));
  }
  compile(context);
  Run(context, function_, schedule_, arguments, schedule_.steps, programs_, launches_.get()).run();
}

void Executable::run_prologue(Context& context, const Arguments& arguments) {
  guard_.check(arguments.scalars);
  compile(context);
  Run(context, function_, schedule_, arguments, schedule_.prologue, prologue_,
      prologue_launches_.get())
      .run();
}

std::shared_ptr<Executable> executable_for(Context& context, Function function) {
  std::shared_ptr<Executable> executable = context.executables().find(function);
  if (executable) return executable;
  executable = std::make_shared<Executable>(context, std::move(function));
  context.executables().insert(executable->function(), executable);
  return executable;
}

}  // namespace tg
