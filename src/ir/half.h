// The bits of float16 and bfloat16. As in PyTorch, any other number becomes one by way of float32.
#pragma once

#include <cstdint>

#include "ir/dtype.h"

namespace tg {

// Rounds to the nearest, a tie to the even one.
uint16_t to_half(DType dtype, float value);
float from_half(DType dtype, uint16_t bits);

}  // namespace tg
