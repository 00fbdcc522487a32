// Reading and assigning through an index that is written as in Python.
#pragma once

#include <string_view>

#include "runtime/tensor.h"

namespace tg {

// Each "?" in `text` stands for the next of `operands`.
TensorPtr read_index(const TensorPtr& x, std::string_view text, const Tensors& operands);
void assign_index(const TensorPtr& x, std::string_view text, const Tensors& operands,
                  const TensorPtr& value);

// How many elements are not 0. It is computed now, so a capture refuses it where it could change.
int64_t count_true(const TensorPtr& mask);

}  // namespace tg
