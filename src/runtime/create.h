// Tensors from data, from numbers and from the random stream.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "ops/ops.h"
#include "runtime/tensor.h"

namespace tg {

TensorPtr from_data(const Device& device, DType dtype, Shape shape, const std::byte* data,
                    size_t size);

struct Borrowed {
  std::byte* data = nullptr;
  std::optional<Ints> strides;
  bool readonly = false;
  std::shared_ptr<void> release;  // dropped when the memory is no longer needed
};
TensorPtr wrap(const Device& device, DType dtype, const Shape& shape, Borrowed memory);

// In memory already, which needs no compiler.
TensorPtr zeros(const Device& device, DType dtype, Shape shape);
TensorPtr full(const Device& device, DType dtype, const Shape& shape, double value);
// A weak scalar on the device of x, so that another value compiles nothing.
TensorPtr number_beside(const TensorPtr& x, double value);
TensorPtr variable(const Device& device, const std::string& name, Range range, int64_t value);

// A copy that gets memory of its own, on any device of its context.
TensorPtr copy_to(const TensorPtr& tensor, const Device& device);

// A tensor from numbers alone: `build` gets a node for each of them.
TensorPtr generated(const Device& device, const Values& numbers, const Builder& build);

// The same with the next draw of the context's random stream, which a refusal does not use up.
using DrawBuilder = std::function<Node(const ops::Draw&, std::span<const Node>)>;
TensorPtr drawn(const Device& device, const Values& numbers, const DrawBuilder& build);
TensorPtr uniform(const Device& device, DType dtype, const Shape& shape, double low, double high);
TensorPtr randint(const Device& device, DType dtype, const Shape& shape, int64_t low, int64_t high);
void seed(Context& context, uint64_t seed);

// Refuses a name that is empty or too long, an empty range, and one too wide for sizes.
void check_variable(const std::string& name, Range range);

}  // namespace tg
