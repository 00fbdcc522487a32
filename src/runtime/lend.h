// Lending a tensor's memory to its user, after which it is as if the user had wrapped it.
#pragma once

#include "runtime/tensor.h"

namespace tg {

struct Loan {
  BufferPtr buffer;
  std::byte* first = nullptr;  // element
  DType dtype = DType::Void;
  Ints shape;
  Ints strides;
  bool readonly = false;
};

// Realizes the tensor. It is copied only if another shares its memory, or that can't be written.
Loan lend(const TensorPtr& tensor);

}  // namespace tg
