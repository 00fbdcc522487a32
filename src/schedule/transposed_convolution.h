// A convolution's input gradient as convolutions of its own.
#pragma once

#include "ir/node.h"

namespace tg {

// A Fold of a Contract would store every product of a position and a tap, and then add them up.
// This gives the same values from contractions that sum over the taps too, one for each group of a
// stride's phases with equally many taps. Any other Fold is returned as it is.
Node as_transposed_convolution(const Node& fold);

}  // namespace tg
