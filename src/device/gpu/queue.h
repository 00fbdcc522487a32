// One GPU as its driver offers it: memory, a compiler, and a queue that runs everything in order.
// Any thread may use these.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "device/memory.h"
#include "schedule/target.h"

namespace tg {

// It keeps its module alive, and may be dropped while it is still running.
class GpuKernel {
 public:
  virtual ~GpuKernel() = default;
};

// Kernels that were compiled together.
class GpuModule {
 public:
  virtual ~GpuModule() = default;
  virtual std::shared_ptr<GpuKernel> kernel(const std::string& name) = 0;
  // What GpuQueue::load takes. Empty if the driver gives none.
  virtual std::string binary() = 0;
};

struct GpuLaunch {
  std::shared_ptr<GpuKernel> kernel;
  int64_t groups = 0;
  int threads = 0;
  // As in GpuSource: the buffers' addresses, the scalars, and if it `checks` the fault word's
  // address, which is the start of a block.
  std::vector<int64_t> parameters;
  size_t buffers = 0;
  bool checks = false;
};

// A fixed list of kernels that the driver launches in one call. One thread uses it at a time.
class GpuGraph {
 public:
  virtual ~GpuGraph() = default;
  // The kernels are those that it was made from; sizes and parameters may have changed.
  virtual void launch(std::span<const GpuLaunch> launches) = 0;
};

class GpuQueue : public DeviceMemory {
 public:
  virtual const Target& target() const = 0;
  // All that a module's binary depends on, besides its source.
  virtual std::string identity() const = 0;

  // False if the driver compiles one source at a time, whatever the threads that ask.
  virtual bool compiles_in_parallel() const = 0;
  virtual std::shared_ptr<GpuModule> compile(const std::string& source) = 0;
  // Null if the driver refuses it.
  virtual std::shared_ptr<GpuModule> load(const std::string& binary) = 0;
  // Empty if the driver has no such text.
  virtual std::string assembly(const std::string& source) = 0;

  virtual void launch(std::span<const GpuLaunch> launches) = 0;
  // Null if the driver has no graphs.
  virtual std::unique_ptr<GpuGraph> make_graph(std::span<const GpuLaunch> launches) = 0;
  virtual void wait() = 0;
};

}  // namespace tg
