// Copying on the host, which needs no compiler.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tg {

// Copies elements, which lie at `strides` from `source`, into row-major order.
void gather_elements(std::byte* target, const std::byte* source, std::span<const int64_t> shape,
                     std::span<const int64_t> strides, int element_bytes);

}  // namespace tg
