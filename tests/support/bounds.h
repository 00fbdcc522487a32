// Tables of limits, each tried from both sides.
#pragma once

#include "support/fixture.h"

typedef struct Bound {
  const char* name;
  // Gives a handle, for an input with this amount of what is bounded.
  void* (*attempt)(int64_t amount);
  int64_t last_allowed;
  const char* cause;  // in the message, one step past that
  // Where a whole input would be dear to make, it only claims the amount. This is then in the
  // message for the last that is allowed, which is refused for what it lacks.
  const char* lack;
  bool is_lower;
} Bound;

// One step past each bound there must be a quick error with this code.
#define assert_bounds(code, ...) \
  check_bounds(code, (const Bound[]){__VA_ARGS__}, COUNT(((const Bound[]){__VA_ARGS__})))
void check_bounds(int code, const Bound* bounds, size_t count);

#define AT_MOST(function, amount, words) {#function, function, amount, words, NULL, false}
#define AT_LEAST(function, amount, words) {#function, function, amount, words, NULL, true}
#define CLAIMS_AT_MOST(function, amount, words, lack) \
  {#function, function, amount, words, lack, false}

#define POWER(exponent) (INT64_C(1) << (exponent))
