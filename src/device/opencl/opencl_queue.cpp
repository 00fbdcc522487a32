// OpenCL 1.2 has no addresses, so each memory object gets a stretch of made-up ones, and an address
// is turned back into an object and an offset when it is used.
#include "device/opencl/opencl_queue.h"

#include <atomic>
#include <map>
#include <mutex>

#include "base/error.h"
#include "device/opencl/program.h"

namespace tg::opencl {
namespace {

// A driver keeps a record for each queued kernel, and sets no limit of its own.
constexpr int64_t most_queued = 4096;

// No pointer of the host has bit 62 set, so using one of these by mistake can only fault.
constexpr uintptr_t first_address = uintptr_t{1} << 62;

class OpenClQueue final : public GpuQueue {
 public:
  explicit OpenClQueue(const DeviceInfo& device)
      : device_(device), queue_(create(api().create_queue, device.context, device.id, 0)) {}
  ~OpenClQueue() override {
    release(&Api::finish, queue_);
    release(&Api::release_queue, queue_);
  }
  OpenClQueue(const OpenClQueue&) = delete;
  OpenClQueue& operator=(const OpenClQueue&) = delete;

  std::byte* allocate(int64_t bytes) override {
    Status status = success;
    const MemoryId memory =
        api().create_buffer(device_.context, read_write, bytes, nullptr, &status);
    if (status == allocation_failure || status == out_of_resources ||
        status == out_of_host_memory || status == invalid_buffer_size) {
      return nullptr;
    }
    check(status, api().create_buffer.name());
    static std::atomic<uintptr_t> next_address = first_address;
    // The gap keeps an address just past a block within that block.
    const uintptr_t address = next_address.fetch_add(2 * bytes);
    const std::lock_guard lock(mutex_);
    blocks_.emplace(address, memory);
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  // The driver keeps the memory until the commands that use it have run.
  void free(std::byte* block) noexcept override {
    const std::lock_guard lock(mutex_);
    release(&Api::release_buffer, blocks_.extract(reinterpret_cast<uintptr_t>(block)).mapped());
  }

  void upload(std::byte* to, const std::byte* host, int64_t bytes) override {
    const auto [memory, offset] = place_of(to);
    call(api().write_buffer, queue_, memory, blocking, offset, bytes, host, 0, nullptr, nullptr);
  }

  void download(std::byte* host, const std::byte* from, int64_t bytes) override {
    const auto [memory, offset] = place_of(from);
    call(api().read_buffer, queue_, memory, blocking, offset, bytes, host, 0, nullptr, nullptr);
  }

  void copy(std::byte* to, const std::byte* from, int64_t bytes) override {
    const Place source = place_of(from);
    const Place target = place_of(to);
    call(api().copy_buffer, queue_, source.memory, target.memory, source.offset, target.offset,
         bytes, 0, nullptr, nullptr);
  }

  void clear(std::byte* to, int64_t bytes) override {
    const auto [memory, offset] = place_of(to);
    const std::byte zero{};
    call(api().fill_buffer, queue_, memory, &zero, sizeof zero, offset, bytes, 0, nullptr, nullptr);
  }

  const Target& target() const override { return device_.target; }
  std::string identity() const override { return device_.identity; }

  bool compiles_in_parallel() const override { return false; }
  std::shared_ptr<GpuModule> compile(const std::string& source) override {
    return build_source(device_, source);
  }
  std::shared_ptr<GpuModule> load(const std::string& binary) override {
    return build_binary(device_, binary);
  }
  std::string assembly(const std::string&) override { return ""; }

  void launch(std::span<const GpuLaunch> launches) override {
    const Api& driver = api();
    for (const GpuLaunch& each : launches) enqueue(driver, each);
    if ((queued_ += std::ssize(launches)) > most_queued) return wait();
    call(driver.flush, queue_);
  }

  std::unique_ptr<GpuGraph> make_graph(std::span<const GpuLaunch>) override { return nullptr; }

  void wait() override {
    queued_ = 0;
    call(api().finish, queue_);
  }

 private:
  struct Place {
    MemoryId memory;
    size_t offset;
  };

  Place place_of(uintptr_t address) const {
    const std::lock_guard lock(mutex_);
    auto block = blocks_.upper_bound(address);
    ensure(block != blocks_.begin() && address >= first_address,
           "an address is not of this OpenCL device");
    --block;
    return {block->second, address - block->first};
  }
  Place place_of(const std::byte* address) const {
    return place_of(reinterpret_cast<uintptr_t>(address));
  }

  void enqueue(const Api& driver, const GpuLaunch& launch) {
    const KernelId kernel = id_of(*launch.kernel);
    // The arguments are state of the kernel, which threads share.
    const std::lock_guard lock(launching_);
    uint32_t position = 0;
    const auto pass = [&](const auto& argument) {
      call(driver.set_argument, kernel, position++, sizeof argument, &argument);
    };
    for (size_t i = 0; i < launch.parameters.size(); ++i) {
      const int64_t parameter = launch.parameters[i];
      if (i < launch.buffers) {
        const Place place = place_of(parameter);
        pass(place.memory);
        pass(static_cast<int64_t>(place.offset));
      } else if (launch.checks && i + 1 == launch.parameters.size()) {
        pass(place_of(parameter).memory);
      } else {
        pass(parameter);
      }
    }
    const size_t group = launch.threads;
    const size_t all = group * launch.groups;
    call(driver.launch, queue_, kernel, 1, nullptr, &all, &group, 0, nullptr, nullptr);
  }

  const DeviceInfo& device_;
  const Queue queue_;
  std::atomic<int64_t> queued_ = 0;
  std::mutex launching_;
  mutable std::mutex mutex_;  // for the blocks
  std::map<uintptr_t, MemoryId> blocks_;
};

}  // namespace

std::shared_ptr<GpuQueue> open_device(int ordinal) {
  return std::make_shared<OpenClQueue>(device_at(ordinal));
}

}  // namespace tg::opencl
