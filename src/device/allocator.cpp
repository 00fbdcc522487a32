#include "device/allocator.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "base/checked.h"

namespace tg {
namespace {

// From this size on, blocks are mapped, so that freeing one really gives it back.
constexpr int64_t mapped_size = 128 << 10;
constexpr int64_t huge_page = 2 << 20;
// More than any machine has, and small enough for the arithmetic here.
constexpr int64_t largest_block = int64_t{1} << 56;

// Eight sizes to each doubling: lengths that change still reuse blocks, and at most 1/8 is wasted.
int64_t block_size(int64_t bytes) {
  const auto step = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 8);
  // A mask, since a division would be a noticeable part of a small call.
  const int64_t mask = std::max(step, buffer_alignment) - 1;
  return (std::max<int64_t>(bytes, 1) + mask) & ~mask;
}

std::byte* host_allocate(int64_t size) {
  if (size < mapped_size)
    return static_cast<std::byte*>(std::aligned_alloc(buffer_alignment, size));
  // Huge pages spare a large buffer most of its page faults and misses in the TLB.
  const int64_t slack = size >= huge_page ? huge_page : 0;
  void* mapped =
      mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  auto* data = static_cast<std::byte*>(mapped);
  if (slack == 0) return data;
  const auto head = static_cast<int64_t>((0 - reinterpret_cast<uintptr_t>(data)) % huge_page);
  if (head > 0) munmap(data, head);
  munmap(data + head + size, slack - head);
  madvise(data + head, size, MADV_HUGEPAGE);
  return data + head;
}

void host_free(std::byte* data, int64_t size) {
  if (size < mapped_size) return std::free(data);
  munmap(data, size);
}

}  // namespace

Buffer::Buffer(std::shared_ptr<Allocator> owner, int64_t bytes)
    : owner_(std::move(owner)), data_(owner_->take(bytes)), bytes_(bytes) {}

Buffer::Buffer(std::shared_ptr<Allocator> owner, std::byte* data, int64_t bytes, bool readonly,
               std::shared_ptr<void> release)
    : owner_(std::move(owner)),
      data_(data),
      bytes_(bytes),
      borrowed_(true),
      readonly_(readonly),
      release_(std::move(release)) {
  owner_->count_borrowed(1);
}

BufferPtr Buffer::frozen(std::shared_ptr<Allocator> owner, const std::byte* data, int64_t bytes,
                         std::shared_ptr<void> release) {
  auto buffer = std::make_shared<Buffer>(std::move(owner), const_cast<std::byte*>(data), bytes,
                                         true, std::move(release));
  buffer->frozen_ = true;
  return buffer;
}

Buffer::~Buffer() { borrowed_ ? owner_->count_borrowed(-1) : owner_->give_back(data_, bytes_); }

Allocator::~Allocator() { evict_down_to(0); }

void Allocator::set_limits(int64_t live_limit, int64_t cache_limit) {
  const std::lock_guard lock(mutex_);
  live_limit_ = live_limit;
  cache_limit_ = cache_limit;
  evict_down_to(std::min(cache_limit_, live_limit_ - use_.live_bytes));
}

void Allocator::trim() {
  const std::lock_guard lock(mutex_);
  evict_down_to(0);
}

MemoryUse Allocator::use() const {
  const std::lock_guard lock(mutex_);
  return use_;
}

void Allocator::count_borrowed(int change) {
  const std::lock_guard lock(mutex_);
  use_.live_buffers += change;
}

std::byte* Allocator::system_allocate(int64_t size) {
  return memory_ ? memory_->allocate(size) : host_allocate(size);
}

void Allocator::system_free(std::byte* data, int64_t size) noexcept {
  memory_ ? memory_->free(data) : host_free(data, size);
}

std::byte* Allocator::take(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes > largest_block) fail(Code::Memory, "cannot allocate ", bytes, " bytes");
  const int64_t room = live_limit_ - use_.live_bytes;
  if (bytes > room) {
    evict_down_to(0);
    fail(Code::Memory, "cannot allocate ", bytes, " bytes: ", use_.live_bytes,
         " are in use, and the context's memory_limit is ", live_limit_);
  }
  const int64_t size = block_size(bytes);
  std::byte* data = nullptr;
  // Equal sizes stand in the order of freeing, and the last is likeliest to be in a cache still.
  if (auto found = free_by_size_.upper_bound(size);
      found != free_by_size_.begin() && (--found)->first == size) {
    data = found->second->data;
    spare_block_.clear();
    spare_block_.splice(spare_block_.begin(), free_, found->second);
    spare_entry_ = free_by_size_.extract(found);
    use_.cached_bytes -= size;
  } else {
    evict_down_to(room - bytes);
    data = system_allocate(size);
    if (data == nullptr) {
      evict_down_to(0);
      data = system_allocate(size);
    }
    if (data == nullptr) {
      fail(Code::Memory, "cannot allocate ", bytes, " bytes: out of memory",
           memory_ ? " on the device" : "");
    }
    ++use_.allocations;
  }
  ++use_.live_buffers;
  use_.live_bytes += bytes;
  use_.peak_bytes = std::max(use_.peak_bytes, use_.live_bytes);
  return data;
}

void Allocator::give_back(std::byte* data, int64_t bytes) noexcept {
  const int64_t size = block_size(bytes);
  const std::lock_guard lock(mutex_);
  --use_.live_buffers;
  use_.live_bytes -= bytes;
  if (size > cache_limit_) return system_free(data, size);
  try {
    spare_block_.assign(1, {data, size});
    if (spare_entry_) {
      spare_entry_.key() = size;
      spare_entry_.mapped() = spare_block_.begin();
      free_by_size_.insert(std::exchange(spare_entry_, {}));
    } else {
      free_by_size_.emplace(size, spare_block_.begin());
    }
    free_.splice(free_.begin(), spare_block_);
  } catch (const std::bad_alloc&) {
    return system_free(data, size);
  }
  use_.cached_bytes += size;
  evict_down_to(cache_limit_);
}

void Allocator::evict_down_to(int64_t bytes) noexcept {
  while (use_.cached_bytes > bytes && !free_.empty()) {
    const Block oldest = free_.back();
    free_by_size_.erase(free_by_size_.lower_bound(oldest.size));
    free_.pop_back();
    use_.cached_bytes -= oldest.size;
    system_free(oldest.data, oldest.size);
  }
}

}  // namespace tg
