// Memory for buffers: counted, limited, and kept for reuse when freed.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "device/memory.h"

namespace tg {

constexpr int64_t buffer_alignment = 64;

struct MemoryUse {
  int64_t live_buffers = 0;
  int64_t live_bytes = 0;
  int64_t peak_bytes = 0;
  int64_t cached_bytes = 0;
  int64_t allocations = 0;
};

class Allocator;

class Buffer {
 public:
  Buffer(std::shared_ptr<Allocator> owner, int64_t bytes);
  // Over a user's memory. `release` is called when the buffer goes, with no Lock held.
  Buffer(std::shared_ptr<Allocator> owner, std::byte* data, int64_t bytes, bool readonly,
         std::shared_ptr<void> release);
  // Over memory that must never be written, such as a file's. Its address matters to nobody, so an
  // assignment takes new memory.
  static std::shared_ptr<Buffer> frozen(std::shared_ptr<Allocator> owner, const std::byte* data,
                                        int64_t bytes, std::shared_ptr<void> release);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  // Null if the buffer is in the host's memory. Otherwise `data` must not be dereferenced.
  DeviceMemory* memory() const;
  std::byte* data() const { return data_; }
  int64_t bytes() const { return bytes_; }
  // A borrowed buffer's address matters to its user, so assignments must land in it.
  bool borrowed() const { return borrowed_ && !frozen_; }
  bool readonly() const { return readonly_; }

 private:
  std::shared_ptr<Allocator> owner_;
  std::byte* data_;
  int64_t bytes_;
  bool borrowed_ = false;
  bool readonly_ = false;
  bool frozen_ = false;
  std::shared_ptr<void> release_;
};

using BufferPtr = std::shared_ptr<Buffer>;

class Allocator {
 public:
  // Of a device's memory, or with null of the host's.
  explicit Allocator(std::shared_ptr<DeviceMemory> memory) : memory_(std::move(memory)) {}
  ~Allocator();
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;

  DeviceMemory* memory() const { return memory_.get(); }
  void set_limits(int64_t live_limit, int64_t cache_limit);
  // Gives the cache back to the system.
  void trim();
  MemoryUse use() const;

 private:
  friend class Buffer;
  struct Block {
    std::byte* data;
    int64_t size;
  };
  using Blocks = std::list<Block>;

  std::byte* take(int64_t bytes);
  void give_back(std::byte* data, int64_t bytes) noexcept;
  void count_borrowed(int change);
  void evict_down_to(int64_t bytes) noexcept;
  std::byte* system_allocate(int64_t size);
  void system_free(std::byte* data, int64_t size) noexcept;

  const std::shared_ptr<DeviceMemory> memory_;
  mutable std::mutex mutex_;
  MemoryUse use_;
  int64_t live_limit_ = INT64_MAX;
  int64_t cache_limit_ = 0;
  Blocks free_;  // the most recently freed first
  std::multimap<int64_t, Blocks::iterator> free_by_size_;
  // The nodes of the block taken last, so that freeing the next one allocates nothing.
  Blocks spare_block_;
  std::multimap<int64_t, Blocks::iterator>::node_type spare_entry_;
};

inline DeviceMemory* Buffer::memory() const { return owner_->memory(); }

}  // namespace tg
