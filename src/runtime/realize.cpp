#include "runtime/realize.h"

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "base/lock.h"
#include "ir/variable.h"
#include "runtime/realization.h"
#include "runtime/transfer.h"

namespace tg {
namespace {

bool is_ready(const ValuePtr& value) { return value->buffer && !value->busy; }

// A value that only renames a realized one can share its memory, until one of them is assigned.
BufferPtr memory_to_share(const Value& value) {
  Node body = value.body;
  while (body.op() == Op::Reshape || body.op() == Op::Detach || body.op() == Op::Contiguous) {
    body = body.source(0);
  }
  if (body.op() != Op::Param) return nullptr;
  const Value& source = *value.inputs[body.arg(0)];
  const bool shares = source.buffer && !source.buffer->borrowed() && source.strides.empty();
  return shares && (value.assigned || !value.keep) && source.origin == Origin::Plain ? source.buffer
                                                                                     : nullptr;
}

// What can be done without a kernel. Returns the values that need one.
Values settle_on_host(Context& context, const Values& values) {
  Values rest;
  std::unordered_set<const Value*> seen;
  for (const ValuePtr& value : values) {
    if (value->buffer) {
      if (!value->has_history && !value->traced) value->forget_history();
      continue;
    }
    std::optional<Scalar> number = value->scalar;
    if (value->size && !value->traced) number = {DType::Int64, evaluate(*value->size, {})};
    if (number) {
      std::byte bits[sizeof number->bits];
      number->store(bits);
      value->settle(copy_from_host(context, value->type.device, bits, size_of(number->dtype)));
    } else if (BufferPtr shared = value->traced ? nullptr : memory_to_share(*value)) {
      Realization::settle_alone(value, std::move(shared));
    } else if (seen.insert(value.get()).second) {
      rest.push_back(value);
    }
  }
  return rest;
}

void make_row_major(Context& context, Value& value) {
  BufferPtr ordered = context.allocate(value.buffer->bytes());
  Ints shape;
  for (const Sym& size : value.type.shape) shape.push_back(size.constant());
  gather_to_host(context, ordered->data(), *value.buffer, 0, shape, value.strides,
                 size_of(value.type.dtype));
  value.settle(on_device(context, std::move(ordered), value.type.device));
}

}  // namespace

void realize(Context& context, const Values& values, const Token* token) {
  const Lock running(context.run_mutex);
  stop_if_cancelled(token);
  Values lazy;
  std::optional<Realization> realization;
  {
    const Lock lock(context.graph_mutex);
    lazy = settle_on_host(context, values);
    if (lazy.empty()) return;
    realization.emplace(lazy);
  }
  realization->run(context, token);
}

std::vector<BufferPtr> buffers_of(Context& context, const Values& values, const Token* token) {
  std::vector<BufferPtr> buffers;
  buffers.reserve(values.size());
  const auto collect = [&] {
    const Lock lock(context.graph_mutex);
    if (!std::ranges::all_of(values, is_ready)) return false;
    for (const ValuePtr& value : values) {
      if (!value->strides.empty()) make_row_major(context, *value);
      buffers.push_back(value->buffer);
    }
    return true;
  };
  if (collect()) return buffers;
  const Lock running(context.run_mutex);
  realize(context, values, token);
  ensure(collect(), "a realized value has no buffer");
  return buffers;
}

Preview preview(Context& context, const Values& values) {
  const Lock running(context.run_mutex);
  Values lazy;
  std::optional<Realization> realization;
  {
    const Lock lock(context.graph_mutex);
    std::unordered_set<const Value*> seen;
    for (const ValuePtr& value : values) {
      const bool on_host =
          !value->traced && value->is_lazy() && (value->size || memory_to_share(*value));
      if (value->is_lazy() && !on_host && seen.insert(value.get()).second) lazy.push_back(value);
    }
    realization.emplace(lazy);
  }
  return {executable_for(context, realization->function()), realization->scalars(),
          realization->stored(), realization->reads_in_order()};
}

}  // namespace tg
