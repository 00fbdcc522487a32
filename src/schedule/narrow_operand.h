// Operands that a contraction converts as it reads them: weights stored as int8 or as halves.
#pragma once

#include "schedule/indexing.h"

namespace tg {

// Whether a Dot can read this element of `node` from the narrow tensor under it. That is a cast to
// float32, perhaps times a scale that is the same for the whole sum, which make_dot moves outside.
bool is_narrow_operand(const Node& node, const Element& element);

}  // namespace tg
