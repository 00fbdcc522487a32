// What an Op::Collective does. Every rank of a group runs the same one, each on its own tensor.
#pragma once

#include <string>

#include "ir/node.h"

namespace tg {

// Files hold these values, so they are fixed for ever.
enum class Exchange : uint8_t {
  // Each rank gets the reduction of all the ranks' tensors.
  Sum = 0,
  Mean = 1,
  Max = 2,
  Min = 3,
  Broadcast = 4,   // each gets the root's
  SumToRoot = 5,   // its adjoint: the root gets the sum, and the others zeros
  Gather = 6,      // each gets them all, along a new first axis
  SumScatter = 7,  // its adjoint: each gets the sum of the rows that have its number
};

// The node's args, in this order. None depends on the rank, so one saved JIT serves them all.
struct Collective {
  Exchange exchange = Exchange::Sum;
  int64_t ranks = 0;
  int64_t root = 0;
  // These two change no result. They tell apart calls that ranks must not take for the same.
  int64_t backward = 0;  // 1 if it is a part of a gradient
  int64_t contents = 0;  // for tensors that are packed into one, a checksum of their types

  static Collective of(const Node& node);
  Ints args() const;
  DType result_dtype(DType operand) const;
  Shape result_shape(Shape operand) const;
  friend bool operator==(const Collective&, const Collective&) = default;
};

// As "all_reduce (sum)" or "broadcast from rank 0".
std::string to_string(const Collective& collective);

// The most axes of an operand, which bounds what the ranks tell each other of it.
constexpr int most_exchanged_axes = 16;

// For the verifier. Throws Code::Internal.
void verify_collective(const Node& node);

size_t count_collectives(std::span<const Node> roots);

}  // namespace tg
