// Beam search: tunes a kernel by timing its variants.
#pragma once

#include <span>

#include "runtime/program.h"

namespace tg {

struct Tuned {
  ProgramPtr program;
  Tuning tuning;
};

// Starts from the heuristics' `program` and keeps the `width` fastest variants in each round. The
// result is `program` itself unless another is clearly faster. `scalars` are the function's.
Tuned beam_search(Context& context, const Step& step, ProgramPtr program,
                  std::span<const int64_t> scalars, int width, const Token* token);

}  // namespace tg
