#include "device/memory.h"

#include <algorithm>
#include <cstring>
#include <memory>

namespace tg {
namespace {

// Large enough to hide a transfer's latency, and small beside any machine's memory.
constexpr int64_t staged_at_once = 16 << 20;

void copy_through_host(DeviceMemory& to_memory, std::byte* to, DeviceMemory& from_memory,
                       const std::byte* from, int64_t bytes) {
  const auto stage = std::make_unique_for_overwrite<std::byte[]>(std::min(bytes, staged_at_once));
  for (int64_t done = 0; done < bytes; done += staged_at_once) {
    const int64_t piece = std::min(bytes - done, staged_at_once);
    from_memory.download(stage.get(), from + done, piece);
    to_memory.upload(to + done, stage.get(), piece);
  }
}

}  // namespace

void copy_bytes(DeviceMemory* to_memory, std::byte* to, DeviceMemory* from_memory,
                const std::byte* from, int64_t bytes) {
  if (bytes == 0) return;
  if (to_memory == nullptr && from_memory == nullptr) {
    std::memmove(to, from, bytes);
  } else if (from_memory == nullptr) {
    to_memory->upload(to, from, bytes);
  } else if (to_memory == nullptr) {
    from_memory->download(to, from, bytes);
  } else if (to_memory == from_memory) {
    to_memory->copy(to, from, bytes);
  } else {
    copy_through_host(*to_memory, to, *from_memory, from, bytes);
  }
}

void clear_bytes(DeviceMemory* memory, std::byte* to, int64_t bytes) {
  if (bytes == 0) return;
  if (memory != nullptr) return memory->clear(to, bytes);
  std::memset(to, 0, bytes);
}

}  // namespace tg
