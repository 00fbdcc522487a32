// Moving data between the host's memory and a device's, which takes no kernel.
#pragma once

#include <span>

#include "runtime/context.h"

namespace tg {

BufferPtr copy_from_host(Context& context, int device, const std::byte* data, int64_t bytes);
// On the host, with 1 for every byte that is not 0, as kernels need their bools.
BufferPtr copy_as_bools(Context& context, std::span<const std::byte> bytes);
// The buffer itself if it lies in that device's memory, and otherwise a copy that does.
BufferPtr on_device(Context& context, BufferPtr buffer, int device);

// Copies the elements that lie at `strides` from element `first` of the buffer into row-major
// order.
void gather_to_host(Context& context, std::byte* out, const Buffer& buffer, int64_t first,
                    std::span<const int64_t> shape, std::span<const int64_t> strides,
                    int element_bytes);

// For what hands a tensor's address to the user.
void require_host_memory(int device);

}  // namespace tg
