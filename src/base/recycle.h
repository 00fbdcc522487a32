// Small objects that are made and dropped for every result. Each thread keeps a few of the blocks
// that it frees, which costs a third of what malloc and free do.
#pragma once

#include <cstddef>
#include <memory>

namespace tg {

constexpr size_t largest_recycled = 512;

void* take_block(size_t bytes);
// From any thread.
void give_block(void* block, size_t bytes) noexcept;

template <class T>
struct Recycler {
  using value_type = T;

  Recycler() = default;
  template <class Other>
  Recycler(Recycler<Other> /*other*/) {}  // NOLINT(google-explicit-constructor)

  // Only for one object at a time.
  T* allocate(size_t /*count*/) {
    static_assert(sizeof(T) <= largest_recycled && alignof(T) <= alignof(std::max_align_t));
    return static_cast<T*>(take_block(sizeof(T)));
  }
  void deallocate(T* object, size_t /*count*/) noexcept { give_block(object, sizeof(T)); }
  friend bool operator==(Recycler, Recycler) { return true; }
};

// As std::make_shared.
template <class T, class... Arguments>
std::shared_ptr<T> make_recycled(Arguments&&... arguments) {
  return std::allocate_shared<T>(Recycler<T>(), std::forward<Arguments>(arguments)...);
}

}  // namespace tg
