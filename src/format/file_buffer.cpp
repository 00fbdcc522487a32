#include "format/file_buffer.h"

#include <algorithm>

#include "runtime/create.h"

namespace tg {
namespace {

BufferPtr copy_of_part(const Device& device, const SharedBytes& file,
                       std::span<const std::byte> part) {
  BufferPtr buffer = device.context->allocate(std::ssize(part), device.index);
  for (size_t done = 0; done < part.size(); done += copied_at_once) {
    const auto piece = part.subspan(done, std::min(copied_at_once, part.size() - done));
    copy_bytes(buffer->memory(), buffer->data() + done, nullptr, piece.data(), std::ssize(piece));
    if (file.mapped) drop_mapped_pages(piece);
  }
  return buffer;
}

}  // namespace

BufferPtr buffer_in_file(Context& context, const SharedBytes& file,
                         std::span<const std::byte> part) {
  std::shared_ptr<void> owner = file.owner;
  if (file.mapped) {
    // Or a weight that has been assigned to would stay in memory until all the others had gone.
    owner = {nullptr, [mapping = file.owner, part](void*) { drop_mapped_pages(part); }};
  }
  return Buffer::frozen(context.allocator(), part.data(), std::ssize(part), std::move(owner));
}

TensorPtr tensor_in_file(const Device& device, DType dtype, Shape shape, const SharedBytes& file,
                         std::span<const std::byte> part) {
  // A copy turns any other byte into a proper bool.
  if (dtype == DType::Bool &&
      std::ranges::any_of(part, [](std::byte byte) { return byte > std::byte{1}; })) {
    return from_data(device, dtype, std::move(shape), part.data(), part.size());
  }
  const bool aligned = reinterpret_cast<uintptr_t>(part.data()) % size_of(dtype) == 0;
  BufferPtr buffer = file.owner && aligned && !part.empty() && !is_gpu(device.index)
                         ? buffer_in_file(*device.context, file, part)
                         : copy_of_part(device, file, part);
  return Tensor::make(device.context,
                      data_value({dtype, std::move(shape), device.index}, std::move(buffer)));
}

}  // namespace tg
