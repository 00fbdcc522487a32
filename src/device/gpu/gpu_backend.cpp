// Starting a driver's compiler costs more than most kernels, so they are compiled in batches. The
// disk cache holds each batch's binary once, and for each kernel the name of its batch.
#include "device/gpu/gpu_backend.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "codegen/gpu/source.h"
#include "device/disk_cache.h"
#include "device/gpu/quarantine.h"

namespace tg {
namespace {

// Fewer kernels are launched as quickly one by one.
constexpr size_t shortest_graph = 3;

struct GpuCode final : MachineCode {
  GpuCode(GpuSource source, int group_size, std::shared_ptr<GpuKernel> compiled)
      : buffers(std::move(source.buffers)),
        scalars(std::move(source.scalars)),
        checks(source.checks),
        threads(group_size),
        kernel(std::move(compiled)) {}

  std::vector<int> buffers;
  std::vector<int> scalars;
  bool checks;
  int threads;
  std::shared_ptr<GpuKernel> kernel;
};

// Of a kernel or a batch.
std::string name_for(const std::string& text) { return concat("k", hash_text(text.size(), text)); }

}  // namespace

struct GpuBackend::Batch {
  std::vector<const std::string*> texts;
  std::shared_ptr<GpuModule> module;
};

GpuBackend::GpuBackend(std::shared_ptr<GpuQueue> queue, int compiler_threads, DiskCache& cache)
    : queue_(std::move(queue)),
      compiler_threads_(queue_->compiles_in_parallel() ? compiler_threads : 1),
      cache_(cache) {}

std::string GpuBackend::key_of(const char* kind, const std::string& text) const {
  return concat("libtg gpu ", kind, "\n", identity(), "\n", text);
}

std::shared_ptr<GpuModule> GpuBackend::recall_module(const std::string& name) {
  const std::lock_guard lock(mutex_);
  std::erase_if(recalled_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<GpuModule> module = recalled_[name].lock();
  if (module) return module;
  if (const auto binary = cache_.find(key_of("batch", name))) {
    run_in_quarantine([&] { module = queue_->load(*binary); });
  }
  recalled_[name] = module;
  return module;
}

std::unique_ptr<MachineCode> GpuBackend::recall(const LoopTree& tree) {
  if (!cache_.enabled()) return nullptr;
  GpuSource source = render(tree, target().gpu.value());
  const std::optional<std::string> batch = cache_.find(key_of("kernel", source.text));
  const std::shared_ptr<GpuModule> module = batch ? recall_module(*batch) : nullptr;
  if (!module) return nullptr;
  std::shared_ptr<GpuKernel> kernel = module->kernel(name_for(source.text));
  return std::make_unique<GpuCode>(std::move(source), tree.threads, std::move(kernel));
}

void GpuBackend::compile_batch(Batch& batch) {
  std::string source;
  for (const std::string* text : batch.texts) {
    source += concat("#define ", gpu_entry, " ", name_for(*text), "\n", *text, "\n#undef ",
                     gpu_entry, "\n");
  }
  batch.module = queue_->compile(source);
  const std::string binary = cache_.enabled() ? batch.module->binary() : "";
  if (binary.empty()) return;
  const std::string name = name_for(source);
  cache_.store(key_of("batch", name), binary);
  for (const std::string* text : batch.texts) cache_.store(key_of("kernel", *text), name);
}

std::vector<std::unique_ptr<MachineCode>> GpuBackend::compile(
    std::span<const LoopTree* const> trees) {
  if (trees.empty()) return {};
  std::vector<GpuSource> sources;
  for (const LoopTree* tree : trees) sources.push_back(render(*tree, target().gpu.value()));

  std::vector<Batch> batches;
  std::unordered_map<std::string, size_t> batch_of_text;
  for (const GpuSource& source : sources) {
    const size_t batch = batch_of_text.size() % compiler_threads_;
    if (!batch_of_text.try_emplace(source.text, batch).second) continue;
    batches.resize(std::max(batches.size(), batch + 1));
    batches[batch].texts.push_back(&source.text);
  }
  run_in_quarantine(batches.size(), compiler_threads_,
                    [&](size_t batch) { compile_batch(batches[batch]); });

  std::vector<std::unique_ptr<MachineCode>> code;
  for (size_t i = 0; i < sources.size(); ++i) {
    GpuModule& module = *batches[batch_of_text.at(sources[i].text)].module;
    std::shared_ptr<GpuKernel> kernel = module.kernel(name_for(sources[i].text));
    code.push_back(
        std::make_unique<GpuCode>(std::move(sources[i]), trees[i]->threads, std::move(kernel)));
  }
  return code;
}

std::string GpuBackend::listing(const LoopTree& tree, bool assembly) {
  std::string text = render(tree, target().gpu.value()).text;
  if (assembly) run_in_quarantine([&] { text = queue_->assembly(text); });
  return text;
}

bool GpuBackend::checks_indices(const MachineCode& code) {
  return static_cast<const GpuCode&>(code).checks;
}

GpuLaunch GpuBackend::prepare(const MachineCode& code, const int64_t* args, int64_t groups,
                              const std::byte* fault) {
  const auto& own = static_cast<const GpuCode&>(code);
  if (groups > INT32_MAX) {
    fail(Code::Unsupported, "a kernel needs ", groups, " groups of threads, more than a GPU runs");
  }
  GpuLaunch launch = {own.kernel, groups, own.threads, {}, own.buffers.size(), own.checks};
  launch.parameters.reserve(own.buffers.size() + own.scalars.size() + 1);
  for (const int slot : own.buffers) launch.parameters.push_back(args[slot]);
  for (const int slot : own.scalars) launch.parameters.push_back(args[slot]);
  if (own.checks) launch.parameters.push_back(reinterpret_cast<intptr_t>(fault));
  return launch;
}

bool GpuBackend::run(const MachineCode& code, const Launch& launch) {
  const std::lock_guard lock(mutex_);
  if (!unread_fault_) {
    unread_fault_ = std::make_shared<Buffer>(std::make_shared<Allocator>(queue_), sizeof(int32_t));
  }
  const GpuLaunch prepared = prepare(code, launch.args, launch.tasks, unread_fault_->data());
  queue_->launch({&prepared, 1});
  return true;
}

void GpuBackend::launch(std::span<const GpuLaunch> launches, LaunchHistory& history) {
  if (launches.size() < shortest_graph) return queue_->launch(launches);
  if (!std::ranges::equal(launches, history.kernels, {}, &GpuLaunch::kernel)) {
    history = {};
    for (const GpuLaunch& each : launches) history.kernels.push_back(each.kernel);
  } else if (!history.graph) {
    history.graph = queue_->make_graph(launches);
  }
  history.graph ? history.graph->launch(launches) : queue_->launch(launches);
}

}  // namespace tg
