// Realizing tensors, and reading their elements on the host.
#pragma once

#include <span>

#include "runtime/tensor.h"

namespace tg {

// The context that the tensors share. Refuses none, or several.
const ContextPtr& common_context(const Tensors& tensors);

// The values that realizing the tensors computes. A view needs its base, or only its own part.
Values values_to_realize(const Tensors& tensors);
void realize(const Tensors& tensors, const Token* token = nullptr);
bool is_realized(const TensorPtr& tensor);

// A tensor's elements in row-major order, alive for as long as this is.
struct Elements {
  BufferPtr buffer;
  std::byte* data = nullptr;
  ValuePtr value;  // that the buffer belongs to
  bool copied = false;
};

// Realizes the tensors, and copies only the views that are not contiguous. Ignores any capture.
std::vector<Elements> elements_of(const Tensors& tensors, const Token* token = nullptr);

void read(const TensorPtr& tensor, std::byte* out, size_t size);
double item(const TensorPtr& tensor);
void* data_pointer(const TensorPtr& tensor);
void mark_changed(const TensorPtr& tensor);

}  // namespace tg
