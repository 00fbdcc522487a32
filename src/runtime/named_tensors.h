// Tensors with names, such as a model's state or a graph's inputs.
#pragma once

#include <string>

#include "base/error.h"
#include "runtime/tensor.h"

namespace tg {

using Names = std::vector<std::string>;

struct NamedTensors {
  Names names;
  Tensors tensors;
};

// The tensors in the order of `names`. Refuses, with `code`, a name that is missing or unknown.
Tensors in_order_of(const Names& names, const NamedTensors& given, Code code);

}  // namespace tg
