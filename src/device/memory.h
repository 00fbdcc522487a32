// The memory of a device that the host can't address, and copies between any two memories.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tg {

// Its addresses may be added to and compared, but never dereferenced. Everything that is asked of
// it happens in order with the device's kernels, so a block can be reused while they are running.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  // Null if there is no room.
  virtual std::byte* allocate(int64_t bytes) = 0;
  virtual void free(std::byte* block) noexcept = 0;
  // These two have finished with the host's memory when they return. None is given 0 bytes.
  virtual void upload(std::byte* to, const std::byte* host, int64_t bytes) = 0;
  virtual void download(std::byte* host, const std::byte* from, int64_t bytes) = 0;
  virtual void copy(std::byte* to, const std::byte* from, int64_t bytes) = 0;
  virtual void clear(std::byte* to, int64_t bytes) = 0;
};

// A null memory is the host's.
void copy_bytes(DeviceMemory* to_memory, std::byte* to, DeviceMemory* from_memory,
                const std::byte* from, int64_t bytes);
void clear_bytes(DeviceMemory* memory, std::byte* to, int64_t bytes);

}  // namespace tg
