#include "device/cpu/cpu_backend.h"

#include <atomic>
#include <cstring>

#include "base/text.h"
#include "base/thread_pool.h"
#include "device/cpu/compiler.h"
#include "device/cpu/host.h"
#include "device/disk_cache.h"
#include "device/llvm/plugin.h"

namespace tg {
namespace {

// About five microseconds, below which handing work to other cores costs more than it saves.
constexpr double least_parallel_work = 1 << 17;

struct CpuCode final : MachineCode {
  explicit CpuCode(const Image& source) : image(source) {}
  ExecutableImage image;
};

template <class... Numbers>
void append_bytes(std::string& bytes, Numbers... numbers) {
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
}

// As the disk cache holds it: the code, and then the entry's offset.
std::string bytes_of(const Image& image) {
  std::string bytes(image.bytes.begin(), image.bytes.end());
  append_bytes(bytes, image.entry);
  return bytes;
}

std::unique_ptr<MachineCode> code_in(std::string_view bytes) {
  size_t entry = 0;
  if (bytes.size() <= sizeof entry) return nullptr;
  bytes.remove_suffix(sizeof entry);
  std::memcpy(&entry, bytes.data() + bytes.size(), sizeof entry);
  return entry < bytes.size() ? load_cpu_code({{bytes.begin(), bytes.end()}, entry}) : nullptr;
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(int threads, DiskCache& cache) : pool_(threads), cache_(cache) {}

  const Target& target() const override { return target_; }
  int workers() const override { return pool_.threads(); }

  // The build gives the compiler's identity, so a hit in the cache needs no LLVM.
  std::string identity() const override {
    return concat(TG_COMPILER_IDENTITY, "\n", plugin::version, "\n", target_.triple, "\n",
                  target_.cpu, "\n", target_.features);
  }

  std::unique_ptr<MachineCode> recall(const LoopTree& tree) override {
    const std::optional<std::string> bytes = cache_.find(key_of(tree.instructions));
    return bytes ? code_in(*bytes) : nullptr;
  }

  std::vector<std::unique_ptr<MachineCode>> compile(
      std::span<const LoopTree* const> trees) override {
    std::vector<std::span<const Instruction>> kernels;
    for (const LoopTree* tree : trees) kernels.emplace_back(tree->instructions);
    std::vector<std::unique_ptr<MachineCode>> compiled;
    for (const Image& image : compile_images(kernels, target_, workers())) {
      cache_.store(key_of(kernels[compiled.size()]), bytes_of(image));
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

  void wait() override {}

 private:
  std::string key_of(std::span<const Instruction> kernel) const {
    std::string key = concat("libtg kernel\n", identity(), "\n", kernel.size(), "\n");
    // The binding stops compiling when an instruction gains a field.
    for (const auto& [kind, op, dtype, lanes, a, b, c, d, imm] : kernel) {
      append_bytes(key, kind, op, dtype, lanes, a, b, c, d, imm);
    }
    return key;
  }

  Target target_ = host_target();
  ThreadPool pool_;
  DiskCache& cache_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(int threads, DiskCache& cache) {
  return std::make_unique<CpuBackend>(threads, cache);
}

std::unique_ptr<MachineCode> load_cpu_code(const Image& image) {
  return std::make_unique<CpuCode>(image);
}

}  // namespace tg
