#include "base/recycle.h"

#include <pthread.h>

#include <array>
#include <utility>

namespace tg {
namespace {

constexpr size_t size_step = 16;
#ifdef TG_SANITIZED
constexpr int most_kept = 0;  // a sanitizer must see each block freed
#else
constexpr int most_kept = 8;  // of each size: enough for the results of a usual call
#endif

struct Block {
  Block* next;
};

struct Shelf {
  Block* top;
  int room;
};

// Plain data, which can still be used while its thread ends.
thread_local struct {
  std::array<Shelf, largest_recycled / size_step + 1> by_size;
  bool opened;
} shelves;

size_t steps_in(size_t bytes) { return (bytes + size_step - 1) / size_step; }

void close_shelves(void* /*unused*/) {
  for (Shelf& shelf : shelves.by_size) {
    shelf.room = 0;
    while (shelf.top != nullptr) ::operator delete(std::exchange(shelf.top, shelf.top->next));
  }
}

// Shelves get room only once they are sure to be emptied at the thread's end.
void open_shelves() {
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, close_shelves) == 0;
  shelves.opened = true;
  if (!has_key || pthread_setspecific(key, &shelves) != 0) return;
  for (Shelf& shelf : shelves.by_size) shelf.room = most_kept;
}

[[gnu::noinline]] void* new_block(size_t bytes) {
  if (!shelves.opened) open_shelves();
  return ::operator new(steps_in(bytes) * size_step);
}

}  // namespace

void* take_block(size_t bytes) {
  Shelf& shelf = shelves.by_size[steps_in(bytes)];
  Block* block = shelf.top;
  if (block == nullptr) return new_block(bytes);
  shelf = {block->next, shelf.room + 1};
  return block;
}

void give_block(void* block, size_t bytes) noexcept {
  Shelf& shelf = shelves.by_size[steps_in(bytes)];
  if (shelf.room == 0) return ::operator delete(block);
  shelf = {new (block) Block{shelf.top}, shelf.room - 1};
}

}  // namespace tg
