// A function, scheduled and compiled. It holds no memory, so many threads can run it at once.
#pragma once

#include <atomic>
#include <mutex>
#include <span>

#include "runtime/execution/function_checks.h"
#include "runtime/execution/program.h"

namespace tg {

struct LaunchHistories;
struct SearchOptions;

// The memory and scalars of one run.
struct Arguments {
  std::vector<std::byte*> inputs;
  std::vector<std::byte*> outputs;
  std::vector<std::byte*> hoisted;
  Ints scalars;
  const Token* token = nullptr;
};

// Where the slots of a schedule lie, each within its device's arena.
struct ArenaLayout {
  Ints offsets;
  std::vector<std::pair<int, int64_t>> bytes_by_device;

  // The device's place in that list, or the list's size.
  size_t arena_of(int device) const;
};

ArenaLayout lay_out_arenas(const Schedule& schedule, std::span<const int64_t> scalars);

class Executable {
 public:
  Executable(Context& context, Function function);
  // From a file's machine code for `cpu`. There is a program for each step, the prologue's first,
  // and the steps hold no Kernel.
  Executable(Function function, Schedule schedule, std::span<const ProgramPtr> programs,
             std::string cpu);

  const Function& function() const { return function_; }
  const Schedule& schedule() const { return schedule_; }
  const Tuning& tuning(size_t step) const { return tunings_[step]; }
  std::string kernel_name(size_t step) const;
  // Empty unless its code came from a file.
  const std::string& native_cpu() const { return native_cpu_; }

  // Running compiles too, if this has not been called.
  void compile(Context& context);
  // Only before the executable is shared.
  void tune(Context& context, std::span<const int64_t> scalars, const SearchOptions& options,
            const Token* token);

  // An output may be its donor's memory if the schedule says so. If a run fails, no input has
  // changed. A GPU may still be at work when it returns.
  void run(Context& context, const Arguments& arguments);
  void run_prologue(Context& context, const Arguments& arguments);

 private:
  Function function_;
  AccessGuard guard_;  // for the graph may have come from a file
  Schedule schedule_;
  std::vector<Tuning> tunings_;
  std::string native_cpu_;
  std::mutex compiling_;
  std::atomic<bool> compiled_ = false;
  std::vector<ProgramPtr> prologue_;
  std::vector<ProgramPtr> programs_;
  // Both are null unless it uses a GPU.
  std::shared_ptr<LaunchHistories> prologue_launches_;
  std::shared_ptr<LaunchHistories> launches_;
};

// From the context's cache, if it has one for this function.
std::shared_ptr<Executable> executable_for(Context& context, Function function);

}  // namespace tg
