// A stream, and the modules and graphs that run on it.
#pragma once

#include "device/cuda/api.h"
#include "device/gpu/queue.h"

namespace tg::cuda {

// It does not wait for the default stream, which is the host's to use.
class Stream {
 public:
  explicit Stream(ContextId context);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  ContextId context() const { return context_; }
  StreamId id() const { return id_; }

  // For destructors: calls `release` once all that is queued has run. After a fork, or once the
  // driver has shut down, there is nothing left to release.
  template <class Release>
  void release_when_idle(const Release& release) const noexcept {
    const Api& driver = loaded_api();
    if (!driver.process.is_this() || driver.push_context(context_) != success) return;
    driver.synchronize(id_);
    release(driver);
    ContextId popped = nullptr;
    driver.pop_context(&popped);
  }

 private:
  ContextId context_;
  StreamId id_ = nullptr;
};

using StreamPtr = std::shared_ptr<const Stream>;

// `binary` is machine code or PTX.
std::shared_ptr<GpuModule> load_module(StreamPtr stream, std::string binary);
void launch_each(const Stream& stream, std::span<const GpuLaunch> launches);
std::unique_ptr<GpuGraph> graph_of(StreamPtr stream, std::span<const GpuLaunch> launches);

}  // namespace tg::cuda
