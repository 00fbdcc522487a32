// What can be checked only while a graph runs, and what its user is told when the check fails.
#pragma once

#include "ir/node.h"

namespace tg {

// The argument of an Op::Checked, which without one is Index. Files hold these numbers.
enum class Check : uint8_t {
  Index,
  Label,
  Class,
  Filled,
  Weights,
  Converged,
  SequenceLength,
  BatchIndex,
};
constexpr int64_t check_count = 8;

// `value`, of which computing an element where `holds` is false is an error.
Node checked(const Node& value, const Node& holds, Check check);

Check check_of(const Node& node);
const char* failure_of(Check check);

}  // namespace tg
