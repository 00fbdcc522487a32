#include "runtime/access.h"

#include <algorithm>

#include "base/error.h"
#include "base/lock.h"
#include "ir/variable.h"
#include "runtime/realize.h"
#include "runtime/transfer.h"

namespace tg {
namespace {

Ints numbers_in(const Shape& sizes) {
  Ints numbers;
  for (const Sym& size : sizes) {
    const std::optional<int64_t> number = known_value(size);
    if (!number) fail(Code::Jit, "the tensor's layout depends on a variable of a JIT's capture");
    numbers.push_back(*number);
  }
  return numbers;
}

// The value to compute for a tensor, and whether the tensor is only a view of that.
struct Source {
  ValuePtr value;
  bool whole = true;
};

Source source_of(const TensorPtr& tensor) {
  if (!tensor->is_view()) return {tensor->value()};
  ValuePtr base = read_slot(tensor->slot());
  {
    const Lock lock(tensor->context()->graph_mutex);
    const bool part = !always_le(numel(base->type.shape), numel(tensor->type().shape));
    if (!base->is_lazy() || base->keep || base->origin != Origin::Plain || !part) {
      return {std::move(base), false};
    }
  }
  ValuePtr own = tensor->value();
  tensor->remember(own);
  return {std::move(own)};
}

void copy_out(const Tensor& view, const Buffer& base, std::byte* out) {
  const Layout layout = view.layout();
  const int bytes = size_of(view.type().dtype);
  const Ints shape = numbers_in(layout.shape);
  if (std::ranges::count(shape, 0) != 0) return;
  gather_to_host(*view.context(), out, base, numbers_in({layout.offset})[0], shape,
                 numbers_in(layout.strides), bytes);
}

// The host needs no compiler for this, and a GPU does it without a trip to the host.
BufferPtr in_row_major_order(Tensor& view, const Buffer& base, const Token* token) {
  Context& context = *view.context();
  const Type type = view.type();
  if (base.memory() != nullptr) return buffers_of(context, {view.value()}, token)[0];
  BufferPtr copy = context.allocate(bytes_of(type));
  copy_out(view, base, copy->data());
  return copy;
}

BufferPtr buffer_for_host(Context& context, const ValuePtr& value) {
  if (Recorder* recorder = active_recorder(context)) recorder->freeze(value);
  return buffers_of(context, {value})[0];
}

}  // namespace

const ContextPtr& common_context(const Tensors& tensors) {
  if (tensors.empty()) fail(Code::Argument, "no tensors were given");
  for (const TensorPtr& tensor : tensors) {
    if (tensor->context() != tensors[0]->context()) {
      fail(Code::Device, "the tensors belong to different contexts");
    }
  }
  return tensors[0]->context();
}

Values values_to_realize(const Tensors& tensors) {
  Values values;
  for (const TensorPtr& tensor : tensors) values.push_back(source_of(tensor).value);
  return values;
}

void realize(const Tensors& tensors, const Token* token) {
  if (tensors.empty()) return;
  Context& context = *common_context(tensors);
  const Values values = values_to_realize(tensors);
  if (Recorder* recorder = active_recorder(context)) return recorder->realize(values);
  realize(context, values, token);
}

bool is_realized(const TensorPtr& tensor) {
  const ValuePtr value = source_of(tensor).value;
  const Lock lock(tensor->context()->graph_mutex);
  return !value->is_lazy() || value->boundary || value->origin == Origin::State;
}

std::vector<Elements> elements_of(const Tensors& tensors, const Token* token) {
  std::vector<Elements> all;
  if (tensors.empty()) return all;
  Context& context = *tensors[0]->context();
  Values values;
  std::vector<bool> whole;
  for (const TensorPtr& tensor : tensors) {
    Source source = source_of(tensor);
    values.push_back(std::move(source.value));
    whole.push_back(source.whole);
  }
  std::vector<BufferPtr> buffers = buffers_of(context, values, token);
  all.reserve(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    std::byte* data = buffers[i]->data();
    Elements& elements =
        all.emplace_back(Elements{std::move(buffers[i]), data, std::move(values[i])});
    if (whole[i]) continue;
    const Type type = tensors[i]->type();
    if (const Layout layout = tensors[i]->layout(); layout.is_contiguous()) {
      if (bytes_of(type) > 0) elements.data += numbers_in({layout.offset})[0] * size_of(type.dtype);
      continue;
    }
    elements.buffer = in_row_major_order(*tensors[i], *elements.buffer, token);
    elements.data = elements.buffer->data();
    elements.copied = true;
  }
  return all;
}

void read(const TensorPtr& tensor, std::byte* out, size_t size) {
  const Type type = tensor->type();
  const DType dtype = type.visible_dtype();
  const auto bytes = static_cast<size_t>(numbers_in({numel(type.shape)})[0]) * size_of(dtype);
  if (size != bytes) {
    fail(Code::Shape, dtype, " ", type.shape, " takes ", bytes, " bytes, not ", size);
  }
  if (bytes > 0 && out == nullptr) fail(Code::Argument, "the memory to read into is NULL");
  const Source source = source_of(tensor);
  const BufferPtr buffer = buffer_for_host(*tensor->context(), source.value);
  if (!source.whole) {
    copy_out(*tensor, *buffer, out);
  } else if (dtype != type.dtype) {
    const Scalar held = Scalar::load(type.dtype, on_device(*tensor->context(), buffer, 0)->data());
    evaluate(Op::Cast, dtype, std::span(&held, 1)).store(out);
  } else {
    copy_bytes(nullptr, out, buffer->memory(), buffer->data(), static_cast<int64_t>(bytes));
  }
}

double item(const TensorPtr& tensor) {
  const Type type = tensor->type();
  if (numbers_in({numel(type.shape)})[0] != 1) {
    fail(Code::Shape, "the tensor must have one element, but its shape is ", type.shape);
  }
  std::byte bytes[sizeof(double)];
  read(tensor, bytes, size_of(type.visible_dtype()));
  return Scalar::load(type.visible_dtype(), bytes).to_double();
}

void* data_pointer(const TensorPtr& tensor) {
  const Type type = tensor->type();
  require_host_memory(type.device);
  if (type.dtype != type.visible_dtype()) {
    fail(Code::Argument, "a weak scalar has no memory of its own dtype: cast it first");
  }
  std::byte* data = buffer_for_host(*tensor->context(), read_slot(tensor->slot()))->data();
  if (bytes_of(type) == 0) return data;
  return data + numbers_in({tensor->layout().offset})[0] * size_of(type.dtype);
}

void mark_changed(const TensorPtr& tensor) {
  const Lock lock(tensor->context()->graph_mutex);
  Slot& slot = *tensor->slot();
  if (!slot.home) fail(Code::Argument, "the tensor is not over memory from tg_wrap");
  ++slot.version;
  slot.value()->changed_at = next_serial();
}

}  // namespace tg
