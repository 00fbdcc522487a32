#include "format/file_buffer.h"

namespace tg {

BufferPtr buffer_in_file(Context& context, const SharedBytes& file,
                         std::span<const std::byte> part) {
  std::shared_ptr<void> owner = file.owner;
  if (file.mapped) {
    // Or a weight that has been assigned to would stay in memory until all the others had gone.
    owner = {nullptr, [mapping = file.owner, part](void*) { drop_mapped_pages(part); }};
  }
  return Buffer::frozen(context.allocator(), part.data(), std::ssize(part), std::move(owner));
}

}  // namespace tg
