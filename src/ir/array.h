// The interpreter's tensor: concrete sizes and one Scalar for each element, in row-major order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/checked.h"
#include "ir/check.h"
#include "ir/interpreter.h"
#include "ir/node.h"

namespace tg {

[[noreturn]] inline void fail_index() { fail(Code::Argument, failure_of(Check::Index)); }

// Every access is checked, so that no graph makes the oracle touch memory outside a tensor.
class Array {
 public:
  Array() = default;
  Array(Ints sizes, Scalar fill)
      : dtype_(fill.dtype), sizes_(std::move(sizes)), bits_(count_of(sizes_), fill.bits) {}

  DType dtype() const { return dtype_; }
  const Ints& sizes() const { return sizes_; }
  int64_t count() const { return static_cast<int64_t>(bits_.size()); }

  Scalar get(int64_t position) const { return {dtype_, bits_[checked(position)]}; }
  Scalar get(const Ints& index) const { return get(position_of(index)); }
  void set(int64_t position, Scalar value) { bits_[checked(position)] = value.bits; }
  void set(const Ints& index, Scalar value) { set(position_of(index), value); }

  static int64_t count_of(const Ints& sizes) {
    for (const int64_t size : sizes) {
      ensure(size >= 0, "a size is negative");
      if (size == 0) return 0;
    }
    int64_t count = 1;
    for (const int64_t size : sizes) count = checked_mul(count, size);
    return count;
  }

 private:
  size_t checked(int64_t position) const {
    if (position < 0 || position >= count()) fail_index();
    return static_cast<size_t>(position);
  }

  int64_t position_of(const Ints& index) const {
    int64_t position = 0;
    for (size_t axis = 0; axis < sizes_.size(); ++axis) {
      if (index[axis] < 0 || index[axis] >= sizes_[axis]) fail_index();
      position = position * sizes_[axis] + index[axis];
    }
    return position;
  }

  DType dtype_ = DType::Void;
  Ints sizes_;
  Ints bits_;
};

// Calls `visit` with each index of a tensor of these sizes, in row-major order.
template <class Visit>
void for_each_index(const Ints& sizes, const Visit& visit) {
  Ints index(sizes.size(), 0);
  for (int64_t left = Array::count_of(sizes); left > 0; --left) {
    visit(std::as_const(index));
    for (size_t axis = sizes.size(); axis > 0 && ++index[axis - 1] == sizes[axis - 1]; --axis) {
      index[axis - 1] = 0;
    }
  }
}

}  // namespace tg
