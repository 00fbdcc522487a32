// The slow, obvious meaning of a tensor graph: the oracle that compiled kernels must agree with.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "ir/node.h"

namespace tg {

// Runs an Op::Collective on the row-major elements of an operand of that shape.
using Exchanger = std::function<void(const Node& node, const Ints& shape, const std::byte* operand,
                                     std::byte* result)>;

// `params` has the row-major host data of each Param, by index, and `scalars` the bits of each free
// variable, by id. Writes each output, row-major, to `results`, after all reading is done.
void interpret(std::span<const Node> outputs, std::span<const void* const> params,
               std::span<const int64_t> scalars, std::span<void* const> results,
               const Exchanger& exchange = nullptr);

}  // namespace tg
