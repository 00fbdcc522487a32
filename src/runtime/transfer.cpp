#include "runtime/transfer.h"

#include <algorithm>

#include "base/error.h"
#include "base/strided_copy.h"

namespace tg {

BufferPtr copy_from_host(Context& context, int device, const std::byte* data, int64_t bytes) {
  BufferPtr buffer = context.allocate(bytes, device);
  copy_bytes(buffer->memory(), buffer->data(), nullptr, data, bytes);
  return buffer;
}

BufferPtr copy_as_bools(Context& context, std::span<const std::byte> bytes) {
  BufferPtr bools = context.allocate(std::ssize(bytes));
  std::ranges::transform(bytes, bools->data(), [](std::byte byte) {
    return static_cast<std::byte>(byte != std::byte{0});
  });
  return bools;
}

BufferPtr on_device(Context& context, BufferPtr buffer, int device) {
  if (buffer->memory() == context.allocator(device)->memory()) return buffer;
  BufferPtr copy = context.allocate(buffer->bytes(), device);
  copy_bytes(copy->memory(), copy->data(), buffer->memory(), buffer->data(), buffer->bytes());
  return copy;
}

void gather_to_host(Context& context, std::byte* out, const Buffer& buffer, int64_t first,
                    std::span<const int64_t> shape, std::span<const int64_t> strides,
                    int element_bytes) {
  if (buffer.memory() == nullptr) {
    return gather_elements(out, buffer.data() + first * element_bytes, shape, strides,
                           element_bytes);
  }
  // Only the stretch from the lowest element to the highest is fetched.
  int64_t lowest = first;
  int64_t highest = first;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0) return;
    (strides[axis] < 0 ? lowest : highest) += strides[axis] * (shape[axis] - 1);
  }
  const BufferPtr stretch = context.allocate((highest - lowest + 1) * element_bytes);
  copy_bytes(nullptr, stretch->data(), buffer.memory(), buffer.data() + lowest * element_bytes,
             stretch->bytes());
  gather_to_host(context, out, *stretch, first - lowest, shape, strides, element_bytes);
}

void require_host_memory(int device) {
  if (!is_gpu(device)) return;
  fail(Code::Device, "the host can't address the memory of ", device_name(device),
       ": read the tensor, or copy it to the CPU with tg_to");
}

}  // namespace tg
