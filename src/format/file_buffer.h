// Buffers that lie in a file's own bytes.
#pragma once

#include "base/file.h"
#include "runtime/tensor.h"

namespace tg {

// What a copy out of a mapped file holds twice at any moment.
constexpr size_t copied_at_once = size_t{8} << 20;

// Over a part of a file that has an owner. Nothing writes to it: an assignment takes new memory.
BufferPtr buffer_in_file(Context& context, const SharedBytes& file,
                         std::span<const std::byte> part);

// A tensor whose elements are a part of a file. It lies there if the file has an owner and the part
// is aligned, and is otherwise a copy.
TensorPtr tensor_in_file(const Device& device, DType dtype, Shape shape, const SharedBytes& file,
                         std::span<const std::byte> part);

}  // namespace tg
