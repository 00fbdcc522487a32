#include "runtime/execution/program.h"

#include <unordered_map>

#include "base/checked.h"
#include "ir/variable.h"
#include "runtime/execution/gpu_run.h"
#include "schedule/collective.h"

namespace tg {
namespace {

void require_compiler(const Context& context) {
  if (!context.settings().compiler) {
    fail(Code::Unsupported, "a kernel must be compiled, but the context has compiler=off");
  }
}

// The compiler gets only the trees that the disk cache lacks.
std::vector<std::unique_ptr<MachineCode>> code_for(Context& context, Backend& backend,
                                                   std::span<const LoopTree> trees) {
  std::vector<std::unique_ptr<MachineCode>> code;
  std::vector<const LoopTree*> missing;
  for (const LoopTree& tree : trees) {
    if (!code.emplace_back(backend.recall(tree))) missing.push_back(&tree);
  }
  if (!missing.empty()) require_compiler(context);
  std::vector<std::unique_ptr<MachineCode>> compiled = backend.compile(missing);
  for (size_t i = 0; i < missing.size(); ++i) {
    code[missing[i] - trees.data()] = std::move(compiled[i]);
  }
  context.kernels_compiled += std::ssize(missing);
  context.disk_cache_hits += std::ssize(trees) - std::ssize(missing);
  return code;
}

ProgramPtr without_code(std::string name) {
  return std::make_shared<Program>(Program{std::move(name), 1, 0, 0, nullptr});
}

// Gives a program to each step of this device's processor that has none yet.
void fill_programs(Context& context, int device, std::span<const Step> steps,
                   std::span<ProgramPtr> programs) {
  LruCache<Kernel, const Program>& cache = context.programs(device);
  std::vector<KernelVariant> missing;
  std::unordered_map<Kernel, std::vector<size_t>> waiting;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (programs[i] || !same_processor(steps[i].buffers[0].device, device)) continue;
    programs[i] = cache.find(steps[i].kernel);
    if (programs[i]) continue;
    std::vector<size_t>& users = waiting[steps[i].kernel];
    if (users.empty()) missing.push_back({steps[i].kernel, device});
    users.push_back(i);
  }
  const std::vector<ProgramPtr> compiled = compile_variants(context, missing);
  for (size_t i = 0; i < missing.size(); ++i) {
    cache.insert(missing[i].kernel, compiled[i]);
    for (const size_t step : waiting[missing[i].kernel]) programs[step] = compiled[i];
  }
}

}  // namespace

bool Program::run(Backend& backend, std::span<const int64_t> args, std::byte* scratch) const {
  const int64_t count = evaluate(tasks, args);
  return count <= 0 || backend.run(*code, {args.data(), count, scratch, scratch_bytes,
                                           static_cast<double>(count) * work_per_task});
}

LoopTree loop_tree_of(Context& context, const KernelVariant& variant) {
  if (is_collective(variant.kernel)) fail(Code::Unsupported, "a collective has no code");
  return generate(variant.kernel, {context.backend(variant.device).target(),
                                   context.settings().optimisations.vectorize, variant.tuning});
}

std::string listing_of(Context& context, const KernelVariant& variant, bool assembly) {
  require_compiler(context);
  return context.backend(variant.device).listing(loop_tree_of(context, variant), assembly);
}

std::vector<ProgramPtr> compile_variants(Context& context,
                                         std::span<const KernelVariant> variants) {
  if (variants.empty()) return {};
  std::vector<LoopTree> trees;
  trees.reserve(variants.size());
  for (const KernelVariant& variant : variants) {
    trees.push_back(loop_tree_of(context, variant));
    if (context.logs(Debug::LoopTrees)) {
      context.log(concat("loop tree of ", name_of(variant.kernel), "\n",
                         print_loop_tree(trees.back().instructions)));
    }
    if (context.logs(Debug::Code) && context.settings().compiler) {
      context.log(listing_of(context, variant, false) + listing_of(context, variant, true));
    }
  }
  std::vector<std::unique_ptr<MachineCode>> code =
      code_for(context, context.backend(variants[0].device), trees);
  std::vector<ProgramPtr> programs;
  for (size_t i = 0; i < trees.size(); ++i) {
    programs.push_back(
        std::make_shared<Program>(Program{name_of(variants[i].kernel), trees[i].tasks,
                                          round_up(trees[i].scratch_bytes, buffer_alignment),
                                          trees[i].work_per_task, std::move(code[i])}));
  }
  return programs;
}

std::vector<ProgramPtr> programs_for(Context& context, std::span<const Step> steps) {
  std::vector<ProgramPtr> programs(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    if (is_transfer(steps[i])) programs[i] = without_code(transfer_name);
    if (is_collective(steps[i].kernel)) programs[i] = without_code(name_of(steps[i].kernel));
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!programs[i]) fill_programs(context, steps[i].buffers[0].device, steps, programs);
  }
  return programs;
}

}  // namespace tg
