// Small tensors whose elements are formulas of named dimensions, as shape arithmetic makes them.
#pragma once

#include <functional>
#include <optional>

#include "ir/node.h"

namespace tg::onnx {

// The interpreter's result for a tensor of a fixed shape, given the data of each Param.
std::vector<Scalar> interpreted(const Node& x, std::span<const void* const> params);

// The elements of x, row-major: a scalar of its dtype for each, or null where there is no formula.
// Every shape under x is fixed. `constants_of` gives the elements of a node without variables.
Nodes symbolic_elements(const Node& x, const std::function<Nodes(const Node&)>& constants_of);

// An element that is an integer or a bool, as a size.
Sym size_of_element(const Node& element);
// The same for an element of any dtype, if it is always a whole number.
std::optional<Sym> whole_number_in(const Node& element);

// Says that the dimensions in x must be fixed.
[[noreturn]] void refuse_dimensions(const Node& x);

}  // namespace tg::onnx
