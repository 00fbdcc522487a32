#include "runtime/lend.h"

#include <cstring>

#include "base/error.h"
#include "base/lock.h"
#include "ir/variable.h"
#include "runtime/create.h"
#include "runtime/realize.h"
#include "runtime/transfer.h"

namespace tg {
namespace {

Ints present_values(const Shape& sizes) {
  Ints numbers;
  for (const Sym& size : sizes) numbers.push_back(evaluate(size, {}));
  return numbers;
}

void give_home(Context& context, Slot& slot, Value& value) {
  BufferPtr memory = value.buffer;
  const int64_t bytes = memory->bytes();
  // The value's reference and this one are the only two, unless another value shares the memory.
  if (memory.use_count() > 2 || memory->readonly()) {
    memory = context.allocate(bytes);
    if (bytes > 0) std::memcpy(memory->data(), value.buffer->data(), bytes);
  }
  slot.home = std::make_shared<Buffer>(context.allocator(), memory->data(), bytes, false, memory);
  value.settle(slot.home);
}

}  // namespace

Loan lend(const TensorPtr& tensor) {
  Context& context = *tensor->context();
  if (active_recorder(context) != nullptr) {
    fail(Code::Jit, "a capture can't lend a tensor's memory, since a replay would not");
  }
  const Type type = tensor->type();
  require_host_memory(type.device);
  // A weak scalar is held in another dtype than it shows.
  if (type.weak != DType::Void) return lend(copy_to(tensor, tensor->device()));

  const Lock running(context.run_mutex);
  const ValuePtr base = read_slot(tensor->slot());
  buffers_of(context, {base});
  const Lock lock(context.graph_mutex);
  Slot& slot = *tensor->slot();
  if (slot.value() != base) fail(Code::Argument, "another thread has assigned to the tensor");
  if (!slot.home) give_home(context, slot, *base);

  const Layout layout = tensor->layout();
  const int64_t offset = bytes_of(type) > 0 ? evaluate(layout.offset, {}) : 0;
  return {.buffer = slot.home,
          .first = slot.home->data() + offset * size_of(type.dtype),
          .dtype = type.dtype,
          .shape = present_values(layout.shape),
          .strides = present_values(layout.strides),
          .readonly = slot.home->readonly()};
}

}  // namespace tg
