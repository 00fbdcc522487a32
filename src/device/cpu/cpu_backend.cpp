#include "device/cpu/cpu_backend.h"

#include <atomic>

#include "base/thread_pool.h"
#include "device/cpu/compiler.h"
#include "device/cpu/host.h"

namespace tg {
namespace {

// About five microseconds, below which handing work to other cores costs more than it saves.
constexpr double least_parallel_work = 1 << 17;

struct CpuCode final : MachineCode {
  explicit CpuCode(const Image& source) : image(source) {}
  ExecutableImage image;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(int threads, DiskCacheSettings cache) : pool_(threads), cache_(std::move(cache)) {}

  const Target& target() const override { return target_; }
  int workers() const override { return pool_.threads(); }

  std::unique_ptr<MachineCode> recall(const LoopTree& tree) override {
    const std::optional<Image> image = cache_.find(tree.instructions, target_);
    return image ? std::make_unique<CpuCode>(*image) : nullptr;
  }

  std::vector<std::unique_ptr<MachineCode>> compile(
      std::span<const LoopTree* const> trees) override {
    std::vector<std::span<const Instruction>> kernels;
    for (const LoopTree* tree : trees) kernels.emplace_back(tree->instructions);
    std::vector<std::unique_ptr<MachineCode>> compiled;
    for (const Image& image : compile_images(kernels, target_, workers())) {
      cache_.store(kernels[compiled.size()], target_, image);
      compiled.push_back(std::make_unique<CpuCode>(image));
    }
    return compiled;
  }

  std::string listing(const LoopTree& tree, bool assembly) override {
    return compile_listing(tree.instructions, target_,
                           assembly ? Listing::Assembly : Listing::LlvmIr);
  }

  bool run(const MachineCode& code, const Launch& launch) override {
    const KernelFunction function = static_cast<const CpuCode&>(code).image.function();
    if (launch.tasks == 1 || launch.work < least_parallel_work) {
      return function(launch.args, 0, launch.tasks, launch.scratch) == 0;
    }
    struct Job {
      KernelFunction function;
      const Launch& launch;
      std::atomic<bool> failed = false;
    } job = {function, launch};
    const auto run_tasks = [](void* data, int64_t begin, int64_t end, int worker) {
      Job& shared = *static_cast<Job*>(data);
      std::byte* scratch = shared.launch.scratch + worker * shared.launch.scratch_bytes;
      if (shared.function(shared.launch.args, begin, end, scratch) != 0) shared.failed = true;
    };
    pool_.run(launch.tasks, run_tasks, &job);
    return !job.failed;
  }

 private:
  Target target_ = host_target();
  ThreadPool pool_;
  DiskCache cache_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(int threads, DiskCacheSettings cache) {
  return std::make_unique<CpuBackend>(threads, std::move(cache));
}

std::unique_ptr<MachineCode> load_cpu_code(const Image& image) {
  return std::make_unique<CpuCode>(image);
}

}  // namespace tg
