#include "jit/sealing.h"

#include "base/lock.h"
#include "base/recycle.h"
#include "runtime/access.h"
#include "runtime/realize.h"

namespace tg {
namespace {

ValuePtr sealed_value(Type type, BufferPtr buffer, const ValuePtr& ancestor) {
  ValuePtr value = data_value(std::move(type), std::move(buffer));
  if (!is_float(value->type.dtype)) return value;
  std::shared_ptr<Lineage> lineage = jit_lineage(1);
  add_ancestry(*lineage, std::span(&ancestor, 1));
  value->lineage = std::move(lineage);
  return value;
}

}  // namespace

// Most of a call's results have a few ancestors, whose serials then take one allocation.
std::shared_ptr<Lineage> jit_lineage(size_t ancestors) {
  auto lineage = make_recycled<Lineage>();
  lineage->through_jit = true;
  lineage->serials.reserve(ancestors);
  return lineage;
}

void realize_effects(Context& context, const Tensors& outputs,
                     std::span<const std::weak_ptr<Slot>> touched) {
  Values values = values_to_realize(outputs);
  {
    const Lock lock(context.graph_mutex);
    for (const std::weak_ptr<Slot>& entry : touched) {
      const SlotPtr slot = entry.lock();
      if (slot && slot->value() && slot->value()->is_lazy() && !slot->value()->traced) {
        values.push_back(slot->value());
      }
    }
  }
  realize(context, values);
}

void seal(const ContextPtr& context, Tensors& outputs) {
  const std::vector<Elements> all = elements_of(outputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Type type = outputs[i]->type();
    BufferPtr buffer = all[i].buffer;
    if (const int64_t bytes = bytes_of(type);
        buffer->borrowed() || buffer->readonly() || buffer->bytes() != bytes) {
      buffer = context->allocate(bytes, type.device);
      copy_bytes(buffer->memory(), buffer->data(), all[i].buffer->memory(), all[i].data, bytes);
    }
    const Lock lock(context->graph_mutex);
    outputs[i] = Tensor::make(context, sealed_value(type, buffer, all[i].value));
  }
}

}  // namespace tg
