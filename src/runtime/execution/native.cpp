#include "runtime/execution/native.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/checked.h"
#include "device/cpu/compiler.h"
#include "device/cpu/cpu_backend.h"
#include "device/cpu/host.h"
#include "runtime/execution/gpu_run.h"
#include "schedule/collective.h"

namespace tg {
namespace {

const NativeCode* best_code(const Context& context, const StoredCode& stored) {
  if (context.settings().interpret) return nullptr;
  for (const std::string& cpu : runnable_levels()) {
    const auto found = std::ranges::find(stored.trusted, cpu, &NativeCode::cpu);
    if (found != stored.trusted.end()) return &*found;
  }
  return nullptr;
}

std::shared_ptr<Executable> load_native(Function function, const NativeCode& code) {
  std::vector<ProgramPtr> distinct;
  for (const NativeKernel& kernel : code.kernels) {
    distinct.push_back(std::make_shared<Program>(
        Program{kernel.name, kernel.tasks, kernel.scratch_bytes,
                static_cast<double>(kernel.work_per_task), load_cpu_code(kernel.image)}));
  }
  std::vector<ProgramPtr> programs;
  for (const size_t kernel : code.kernel_of_step) programs.push_back(distinct[kernel]);
  return std::make_shared<Executable>(std::move(function), code.schedule, programs, code.cpu);
}

[[noreturn]] void refuse_without_compiler(const Error& failure, const StoredCode& stored) {
  if (stored.cpus.empty()) {
    fail(Code::Unsupported, "the file holds no machine code (save it with native=on), and ",
         failure.what());
  }
  const std::vector<std::string> runnable = runnable_levels();
  if (std::ranges::find_first_of(stored.cpus, runnable) == stored.cpus.end()) {
    fail(Code::Unsupported, "the file holds machine code for ", join(stored.cpus),
         " only, this processor needs one of ", join(runnable), ", and ", failure.what());
  }
  fail(Code::Unsupported, "the file's machine code is used only with trust=on, and ",
       failure.what());
}

}  // namespace

NativeCode compile_native(Context& context, const Executable& executable, const std::string& cpu) {
  const Settings& settings = context.settings();
  if (!settings.compiler) {
    fail(Code::Unsupported, "code for ", cpu,
         " must be compiled, but the context has compiler=off");
  }
  // What is saved from one device can be loaded onto the CPU, but several keep their names.
  if (processors_of(executable.function()).size() > 1) {
    fail(Code::Unsupported, "native=on stores code for the CPU alone, which can't run a function ",
         "that spans a GPU and another device");
  }
  const Target target = target_for(cpu);
  NativeCode code = {
      cpu, make_schedule(executable.function(), target, settings.optimisations), {}, {}};
  // What a search found holds for the processor that it ran on.
  std::unordered_map<Kernel, Tuning> tunings;
  if (cpu == host_level() && executable.native_cpu().empty()) {
    const std::vector<Step>& steps = executable.schedule().steps;
    for (size_t i = 0; i < steps.size(); ++i) tunings[steps[i].kernel] = executable.tuning(i);
  }
  std::unordered_map<Kernel, size_t> numbers;
  std::vector<LoopTree> trees;
  for (std::vector<Step>* steps : {&code.schedule.prologue, &code.schedule.steps}) {
    for (Step& step : *steps) {
      const Kernel kernel = std::exchange(step.kernel, {});
      if (is_collective(kernel)) {
        fail(Code::Unsupported, "a JIT with collectives can be saved only without native=on");
      }
      const auto [entry, fresh] = numbers.try_emplace(kernel, numbers.size());
      code.kernel_of_step.push_back(entry->second);
      if (!fresh) continue;
      const LoopTree& tree = trees.emplace_back(
          generate(kernel, {target, settings.optimisations.vectorize, tunings[kernel]}));
      constexpr double most_work = 0x1p62;
      code.kernels.push_back({name_of(kernel),
                              tree.tasks,
                              round_up(tree.scratch_bytes, buffer_alignment),
                              std::llround(std::min(tree.work_per_task, most_work)),
                              {}});
    }
  }
  std::vector<std::span<const Instruction>> listings;
  listings.reserve(trees.size());
  for (const LoopTree& tree : trees) listings.emplace_back(tree.instructions);
  std::vector<Image> images = compile_images(listings, target, settings.threads);
  context.kernels_compiled += std::ssize(images);
  for (size_t i = 0; i < images.size(); ++i) code.kernels[i].image = std::move(images[i]);
  return code;
}

std::shared_ptr<Executable> load_executable(Context& context, Function function,
                                            const StoredCode& stored) {
  // Stored code is the CPU's, whatever device the function was saved from.
  const bool on_cpu = std::ranges::none_of(processors_of(function), is_gpu);
  if (const NativeCode* code = on_cpu ? best_code(context, stored) : nullptr) {
    return load_native(std::move(function), *code);
  }
  std::shared_ptr<Executable> executable = executable_for(context, std::move(function));
  try {
    executable->compile(context);
  } catch (const Error& failure) {
    if (failure.code() != Code::Unsupported || !on_cpu) throw;
    refuse_without_compiler(failure, stored);
  }
  return executable;
}

}  // namespace tg
