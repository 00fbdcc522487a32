// An array for the length of one call, which allocates only if it is long.
#pragma once

#include <array>
#include <memory>
#include <span>

namespace tg {

template <class T, size_t Room>
class ShortArray {
 public:
  // Items of a plain type start with no value.
  explicit ShortArray(size_t count)
      : far_(count > Room ? std::make_unique<T[]>(count) : nullptr),
        items_(far_ ? far_.get() : near_.data(), count) {}
  ShortArray(const ShortArray&) = delete;
  ShortArray& operator=(const ShortArray&) = delete;

  std::span<T> items() { return items_; }
  T& operator[](size_t index) { return items_[index]; }

 private:
  std::array<T, Room> near_;
  std::unique_ptr<T[]> far_;
  std::span<T> items_;
};

}  // namespace tg
