#include "device/cuda/cuda_queue.h"

#include <map>
#include <mutex>

#include "base/error.h"
#include "device/cuda/nvrtc.h"
#include "device/cuda/stream.h"

namespace tg::cuda {
namespace {

// An upload this small, such as a variable's value, is copied so that the host need not wait.
constexpr int64_t largest_staged_upload = 4096;
constexpr size_t most_staged_uploads = 256;

int driver_version() {
  int version = 0;
  call(api().get_version, &version);
  return version;
}

// A failure is not remembered, so that a compiler installed later is found.
const Nvrtc& nvrtc() {
  static const Nvrtc& loaded = *new Nvrtc(driver_version());
  return loaded;
}

// The context that the host's own CUDA code uses too. It is never released, because making it again
// takes most of a second.
ContextId primary_context(DeviceId device) {
  static std::mutex mutex;
  static auto& retained = *new std::map<DeviceId, ContextId>;
  const std::lock_guard lock(mutex);
  if (!retained.contains(device)) {
    ContextId context = nullptr;
    call(api().retain_context, &context, device);
    retained[device] = context;
  }
  return retained[device];
}

Target target_of(DeviceId device) {
  const auto ask = [&](int attribute) {
    int value = 0;
    call(api().get_attribute, &value, attribute, device);
    return value;
  };
  char name[256] = {};
  call(api().get_name, name, static_cast<int>(sizeof name - 1), device);
  Target target;
  target.triple = "cuda";
  target.cpu = name;
  target.gpu = Gpu{.dialect = Dialect::Cuda,
                   .architecture = 10 * ask(capability_major) + ask(capability_minor),
                   .units = ask(multiprocessor_count),
                   .most_threads = ask(max_threads_per_block),
                   .shared_bytes = ask(max_shared_memory_per_block)};
  return target;
}

Address address_of(const std::byte* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

class CudaQueue final : public GpuQueue {
 public:
  explicit CudaQueue(DeviceId device)
      : target_(target_of(device)),
        capability_(target_.gpu.value().architecture),
        identity_(concat("CUDA ", driver_version(), " sm_", capability_)),
        stream_(std::make_shared<Stream>(primary_context(device))) {}
  ~CudaQueue() override {
    stream_->release_when_idle([](const Api&) {});
  }
  CudaQueue(const CudaQueue&) = delete;
  CudaQueue& operator=(const CudaQueue&) = delete;

  std::byte* allocate(int64_t bytes) override {
    const InContext current(stream_->context());
    Address address = 0;
    const Status status = api().allocate(&address, bytes);
    if (status == out_of_memory) return nullptr;
    check(status, api().allocate.name());
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  void free(std::byte* block) noexcept override {
    stream_->release_when_idle([&](const Api& driver) { driver.free(address_of(block)); });
  }

  // Both wait, for if the user's memory is page-locked the driver uses it after it has returned.
  void upload(std::byte* to, const std::byte* host, int64_t bytes) override {
    if (bytes <= largest_staged_upload && upload_a_copy(to, host, bytes)) return;
    enqueue(api().upload, address_of(to), host, bytes);
    wait();
  }
  void download(std::byte* host, const std::byte* from, int64_t bytes) override {
    enqueue(api().download, host, address_of(from), bytes);
    wait();
  }

  void copy(std::byte* to, const std::byte* from, int64_t bytes) override {
    enqueue(api().copy, address_of(to), address_of(from), bytes);
  }
  void clear(std::byte* to, int64_t bytes) override {
    enqueue(api().fill, address_of(to), uint8_t{0}, bytes);
  }

  const Target& target() const override { return target_; }
  std::string identity() const override { return identity_; }

  bool compiles_in_parallel() const override { return true; }
  std::shared_ptr<GpuModule> compile(const std::string& source) override {
    return load_module(stream_, nvrtc().compile(source, capability_, false));
  }
  std::shared_ptr<GpuModule> load(const std::string& binary) override {
    try {
      return load_module(stream_, binary);
    } catch (const Error& error) {
      if (error.code() != Code::Device) throw;
      return nullptr;
    }
  }
  std::string assembly(const std::string& source) override {
    const std::string ptx = nvrtc().compile(source, capability_, true);
    return ptx.substr(0, ptx.find('\0'));
  }

  void launch(std::span<const GpuLaunch> launches) override { launch_each(*stream_, launches); }
  std::unique_ptr<GpuGraph> make_graph(std::span<const GpuLaunch> launches) override {
    return graph_of(stream_, launches);
  }
  void wait() override {
    Staged done;
    {
      const std::lock_guard lock(mutex_);
      done.swap(staged_);
    }
    enqueue(api().synchronize);
  }

 private:
  using Staged = std::vector<std::vector<std::byte>>;

  bool upload_a_copy(std::byte* to, const std::byte* host, int64_t bytes) {
    const std::lock_guard lock(mutex_);
    if (staged_.size() == most_staged_uploads) return false;
    enqueue(api().upload, address_of(to), staged_.emplace_back(host, host + bytes).data(), bytes);
    return true;
  }

  template <class Function, class... Arguments>
  void enqueue(const Function& function, Arguments... arguments) const {
    const InContext current(stream_->context());
    call(function, arguments..., stream_->id());
  }

  const Target target_;
  const int capability_;
  const std::string identity_;
  std::mutex mutex_;
  Staged staged_;  // what queued uploads read
  const StreamPtr stream_;
};

}  // namespace

int count_devices() {
  int count = 0;
  call(api().count_devices, &count);
  if (count == 0) fail(Code::Device, "NVIDIA's driver finds no card");
  return count;
}

std::shared_ptr<GpuQueue> open_device(int ordinal) {
  DeviceId device = 0;
  call(api().get_device, &device, ordinal);
  return std::make_shared<CudaQueue>(device);
}

}  // namespace tg::cuda
