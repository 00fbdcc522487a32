// One side of a rewrite rule, parsed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/op.h"
#include "ir/scalar.h"

namespace tg {

// Small, so that a match keeps what its names stand for on the stack.
constexpr size_t max_pattern_names = 16;

struct Pattern {
  enum class Kind : uint8_t { Name, Constant, Number, Operation };
  Kind kind = Kind::Name;
  Op op = Op::Const;  // of the nodes that it can match, unless it is a Name
  size_t slot = 0;    // which name a Name or a Constant binds
  Scalar number;      // bool, int64, uint64 or float64, as it was written
  std::vector<Pattern> operands;
};

// Whether the first two operands may change places.
constexpr bool is_commutative(Op op) {
  return op == Op::Add || op == Op::Mul || op == Op::Max || op == Op::Min || op == Op::And ||
         op == Op::Or || op == Op::Xor || op == Op::Eq || op == Op::Ne || op == Op::MulAdd;
}

enum class RuleSide : uint8_t { Pattern, Replacement };

// `names` holds each slot's name: a pattern adds to it, and a replacement may use only those.
// Refuses bad text with Code::Argument.
Pattern parse_pattern(std::string_view text, RuleSide side, std::vector<std::string>& names);

}  // namespace tg
