// The slow, obvious meaning of a tensor graph: the oracle that compiled kernels must agree with.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "ir/node.h"

namespace tg {

// What a run says when an Op::Checked fails. A kernel reports only that one did.
constexpr const char* failed_check =
    "an index is out of range, or else a label is, or an axis to reduce is empty, multinomial's "
    "weights are not valid, or an svd did not converge";

// Runs an Op::Collective on the row-major elements of an operand of that shape.
using Exchanger = std::function<void(const Node& node, const Ints& shape, const std::byte* operand,
                                     std::byte* result)>;

// `params` has the row-major host data of each Param, by index, and `scalars` the bits of each free
// variable, by id. Writes each output, row-major, to `results`, after all reading is done.
void interpret(std::span<const Node> outputs, std::span<const void* const> params,
               std::span<const int64_t> scalars, std::span<void* const> results,
               const Exchanger& exchange = nullptr);

}  // namespace tg
