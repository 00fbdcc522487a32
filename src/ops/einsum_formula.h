// Reading a formula in Einstein's notation.
#pragma once

#include <span>
#include <string_view>

#include "ir/node.h"

namespace tg::ops {

// Labels count from 0, starting with the result's axes in order. An ellipsis has one for each axis.
struct EinsumFormula {
  std::vector<Ints> operands;  // the label of each axis
  Shape sizes;                 // of each label, after broadcasting
  int result_rank = 0;
};

// Refuses a formula that is malformed, or that does not fit the operands.
EinsumFormula parse_einsum(std::string_view formula, std::span<const Node> operands);

}  // namespace tg::ops
