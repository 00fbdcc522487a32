#include "ir/check.h"

namespace tg {

Node checked(const Node& value, const Node& holds, Check check) {
  return Node({.op = Op::Checked,
               .dtype = value.dtype(),
               .shape = value.shape(),
               .sources = {value, holds},
               .args = check == Check::Index ? Ints() : Ints{static_cast<int64_t>(check)}});
}

Check check_of(const Node& node) {
  return node.args().empty() ? Check::Index : static_cast<Check>(node.arg(0));
}

const char* failure_of(Check check) {
  constexpr const char* failures[check_count] = {
      "an index is out of range",
      "a loss's label is out of range for its classes",
      "a class given to one_hot is out of range",
      "an axis is empty, so it has no extreme value",
      "multinomial's weights are negative, not finite, or too few of them are above zero",
      "an svd did not converge",
      "one of a recurrent layer's sequence_lens is out of range",
      "one of RoiAlign's batch_indices is out of range",
  };
  return failures[static_cast<int>(check)];
}

}  // namespace tg
