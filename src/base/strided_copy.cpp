#include "base/strided_copy.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace tg {
namespace {

template <size_t Bytes>
void gather_row(std::byte* target, const std::byte* source, int64_t count, int64_t stride) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(target + i * Bytes, source + i * stride * static_cast<int64_t>(Bytes), Bytes);
  }
}

}  // namespace

void gather_elements(std::byte* target, const std::byte* source, std::span<const int64_t> shape,
                     std::span<const int64_t> strides, int element_bytes) {
  if (std::ranges::count(shape, 0) != 0) return;
  // The trailing axes that are already in order make one row.
  int64_t row = 1;
  size_t outer = shape.size();
  while (outer > 0 && (strides[outer - 1] == row || shape[outer - 1] == 1)) row *= shape[--outer];
  int64_t step = 1;
  if (row == 1 && outer > 0) {
    row = shape[--outer];
    step = strides[outer];
  }
  std::vector<int64_t> index(outer, 0);
  while (true) {
    if (step == 1) {
      std::memcpy(target, source, row * element_bytes);
    } else {
      const auto gather = element_bytes == 1   ? gather_row<1>
                          : element_bytes == 2 ? gather_row<2>
                          : element_bytes == 4 ? gather_row<4>
                                               : gather_row<8>;
      gather(target, source, row, step);
    }
    target += row * element_bytes;
    size_t axis = outer;
    for (; axis > 0 && ++index[axis - 1] == shape[axis - 1]; --axis) {
      index[axis - 1] = 0;
      source -= (shape[axis - 1] - 1) * strides[axis - 1] * element_bytes;
    }
    if (axis == 0) return;
    source += strides[axis - 1] * element_bytes;
  }
}

}  // namespace tg
