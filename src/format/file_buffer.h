// Buffers that lie in a file's own bytes.
#pragma once

#include "base/file.h"
#include "runtime/context.h"

namespace tg {

// Over a part of a file that has an owner. Nothing writes to it: an assignment takes new memory.
BufferPtr buffer_in_file(Context& context, const SharedBytes& file,
                         std::span<const std::byte> part);

}  // namespace tg
