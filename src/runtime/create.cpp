#include "runtime/create.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "ir/variable.h"
#include "runtime/transfer.h"

namespace tg {
namespace {

constexpr size_t longest_name = 255;

}  // namespace

TensorPtr from_data(const Device& device, DType dtype, Shape shape, const std::byte* data,
                    size_t size) {
  ops::check_shape(shape);
  Type type = {dtype, std::move(shape), device.index};
  const int64_t bytes = bytes_of(type);
  if (size != static_cast<size_t>(bytes)) {
    fail(Code::Shape, dtype, " ", type.shape, " takes ", bytes, " bytes, not ", size);
  }
  if (bytes > 0 && data == nullptr) fail(Code::Argument, "the data is NULL");
  Context& context = *device.context;
  BufferPtr buffer = dtype == DType::Bool
                         ? on_device(context, copy_as_bools(context, {data, size}), device.index)
                         : copy_from_host(context, device.index, data, bytes);
  return Tensor::make(device.context, data_value(std::move(type), std::move(buffer)));
}

TensorPtr wrap(const Device& device, DType dtype, const Shape& shape, Borrowed memory) {
  if (is_gpu(device.index)) {
    fail(Code::Device, device_name(device.index),
         " can't use the host's memory: wrap it on the CPU, and copy that with tg_to");
  }
  ops::check_shape(shape);
  const bool is_empty = numel(shape) == 0;
  if (memory.data == nullptr && !is_empty) fail(Code::Argument, "the data is NULL");
  if (reinterpret_cast<uintptr_t>(memory.data) % size_of(dtype) != 0) {
    fail(Code::Argument, "the data is not aligned to the ", size_of(dtype), " bytes of a ", dtype);
  }
  Layout layout = Layout::row_major(shape);
  for (size_t i = 0; i < shape.size() && memory.strides && !is_empty; ++i) {
    if (shape[i] != 1) layout.strides[i] = (*memory.strides)[i];
  }
  // Any other layout is a view of the flat stretch of memory from its lowest element to its
  // highest.
  const bool in_order = layout.is_contiguous();
  int64_t lowest = 0;
  int64_t highest = 0;
  for (size_t i = 0; i < shape.size() && !in_order; ++i) {
    const int64_t reach = checked_mul(layout.strides[i].constant(), shape[i].constant() - 1);
    int64_t& end = reach < 0 ? lowest : highest;
    end = checked_add(end, reach);
  }
  Type type = {dtype, in_order ? shape : Shape{Sym(highest) - lowest + 1}, device.index};
  ops::check_shape(type.shape);
  auto buffer =
      std::make_shared<Buffer>(device.context->allocator(), memory.data + lowest * size_of(dtype),
                               bytes_of(type), memory.readonly, std::move(memory.release));
  const Node base = type.held_as(0);
  TensorPtr tensor = Tensor::make(device.context, data_value(std::move(type), std::move(buffer)));
  if (in_order) return tensor;
  layout.offset = -lowest;
  Node view = ops::strided(base, shape, layout.offset, layout.strides);
  return Tensor::make_view(tensor, std::move(view), std::move(layout));
}

TensorPtr zeros(const Device& device, DType dtype, Shape shape) {
  ops::check_shape(shape);
  // A replay can't share one buffer between its calls, nor know a variable's value beforehand.
  if (active_recorder(*device.context) != nullptr || !known_value(numel(shape))) {
    return full(device, dtype, shape, 0);
  }
  Type type = {dtype, std::move(shape), device.index};
  BufferPtr buffer = device.context->allocate(bytes_of(type), device.index);
  clear_bytes(buffer->memory(), buffer->data(), buffer->bytes());
  return Tensor::make(device.context, data_value(std::move(type), std::move(buffer)));
}

TensorPtr full(const Device& device, DType dtype, const Shape& shape, double value) {
  return generated(device, {weak_float(value, device.index)},
                   [&](std::span<const Node> x) { return ops::full(shape, x[0], dtype); });
}

TensorPtr number_beside(const TensorPtr& x, double value) {
  return Tensor::make(x->context(), weak_float(value, x->device_index()));
}

void check_variable(const std::string& name, Range range) {
  if (name.empty() || name.size() > longest_name) {
    fail(Code::Argument, "a variable's name must have 1 to ", longest_name, " bytes");
  }
  if (range.min > range.max) {
    fail(Code::Argument, "variable ", name, " has the empty range [", range.min, ", ", range.max,
         "]");
  }
  if (range.min < -ops::max_elements || range.max > ops::max_elements) {
    fail(Code::Argument, "the range of variable ", name, " reaches past 2^48");
  }
}

TensorPtr variable(const Device& device, const std::string& name, Range range, int64_t value) {
  check_variable(name, range);
  if (value < range.min || value > range.max) {
    fail(Code::Argument, "the value ", value, " of variable ", name, " is out of its range [",
         range.min, ", ", range.max, "]");
  }
  return Tensor::make(device.context,
                      weak_integer(Sym(bound_variable(name, range, value)), device.index));
}

TensorPtr copy_to(const TensorPtr& tensor, const Device& device) {
  if (tensor->context() != device.context) {
    fail(Code::Device, "the tensor and the device belong to different contexts");
  }
  const ValuePtr source = tensor->value();
  const Node plain = ops::cast(source->type.seen_as(0), source->type.visible_dtype());
  const bool moves = device.index != source->type.device;
  const Node body = moves ? ops::copy_to(plain, device.index) : ops::contiguous(plain);
  return Tensor::make(device.context, derived_value(body, {source}, device.index));
}

TensorPtr generated(const Device& device, const Values& numbers, const Builder& build) {
  return Tensor::make(device.context, compute_value(numbers, device.index, build));
}

TensorPtr drawn(const Device& device, const Values& numbers, const DrawBuilder& build) {
  const Type integer = {DType::Int64, {}, device.index};
  Nodes params;
  for (const ValuePtr& number : numbers) params.push_back(number->type.seen_as(std::ssize(params)));
  Node body =
      build({integer.held_as(std::ssize(params)), integer.held_as(std::ssize(params) + 1)}, params);
  Values inputs = numbers;
  if (Recorder* recorder = active_recorder(*device.context)) {
    for (ValuePtr& part : recorder->draw(device.index)) inputs.push_back(std::move(part));
  } else {
    const RandomState state = device.context->take_draws(1);
    inputs.push_back(scalar_value({DType::Int64, static_cast<int64_t>(state.seed)}, device.index));
    inputs.push_back(scalar_value({DType::Int64, state.counter}, device.index));
  }
  ValuePtr value = derived_value(std::move(body), std::move(inputs), device.index);
  value->random = true;
  return Tensor::make(device.context, std::move(value));
}

TensorPtr uniform(const Device& device, DType dtype, const Shape& shape, double low, double high) {
  const auto fits = [&](double end) {
    return std::isfinite(Scalar::from_double(dtype, end).to_double());
  };
  if (!fits(low) || !fits(high) || low > high) {
    fail(Code::Argument, "the range from ", low, " to ", high, " must be in order, and finite in ",
         dtype);
  }
  return drawn(device, {weak_float(low, device.index), weak_float(high, device.index)},
               [&](const ops::Draw& draw, std::span<const Node> ends) {
                 return ops::uniform(draw, shape, dtype, ends[0], ends[1]);
               });
}

TensorPtr randint(const Device& device, DType dtype, const Shape& shape, int64_t low,
                  int64_t high) {
  ops::check_randint(dtype, low, high);
  return drawn(device, {weak_integer(low, device.index), weak_integer(high, device.index)},
               [&](const ops::Draw& draw, std::span<const Node> ends) {
                 return ops::randint(draw, shape, dtype, ends[0], ends[1]);
               });
}

void seed(Context& context, uint64_t seed) {
  if (Recorder* recorder = active_recorder(context)) return recorder->seed(seed);
  context.set_random_state({seed, 0});
}

}  // namespace tg
