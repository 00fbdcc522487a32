// What OpenCL and CUDA share: compiling in batches, the disk cache, and when to use a graph.
#pragma once

#include <mutex>
#include <unordered_map>

#include "device/allocator.h"
#include "device/backend.h"
#include "device/gpu/queue.h"

namespace tg {

class DiskCache;

// What was last launched at one place of a schedule.
struct LaunchHistory {
  std::vector<std::shared_ptr<GpuKernel>> kernels;
  std::unique_ptr<GpuGraph> graph;
};

class GpuBackend final : public Backend {
 public:
  // The cache must outlive it.
  GpuBackend(std::shared_ptr<GpuQueue> queue, int compiler_threads, DiskCache& cache);

  const Target& target() const override { return queue_->target(); }
  int workers() const override { return 1; }
  std::string identity() const override { return queue_->identity(); }
  std::unique_ptr<MachineCode> recall(const LoopTree& tree) override;
  std::vector<std::unique_ptr<MachineCode>> compile(
      std::span<const LoopTree* const> trees) override;
  std::string listing(const LoopTree& tree, bool assembly) override;
  bool run(const MachineCode& code, const Launch& launch) override;
  void wait() override { queue_->wait(); }

  static bool checks_indices(const MachineCode& code);
  // A kernel that checks sets the int32 at `fault`, the start of a buffer, for a bad index.
  static GpuLaunch prepare(const MachineCode& code, const int64_t* args, int64_t groups,
                           const std::byte* fault);
  // Kernels that come again in the same order become a graph.
  void launch(std::span<const GpuLaunch> launches, LaunchHistory& history);

 private:
  struct Batch;
  void compile_batch(Batch& batch);
  std::shared_ptr<GpuModule> recall_module(const std::string& name);
  std::string key_of(const char* kind, const std::string& text) const;

  std::shared_ptr<GpuQueue> queue_;
  int compiler_threads_;
  DiskCache& cache_;
  std::mutex mutex_;  // for the rest
  std::unordered_map<std::string, std::weak_ptr<GpuModule>> recalled_;
  BufferPtr unread_fault_;
};

}  // namespace tg
