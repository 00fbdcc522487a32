// Beam search: tunes kernels by timing their variants.
#pragma once

#include <span>

#include "runtime/execution/program.h"

namespace tg {

struct SearchOptions {
  int width = 0;        // the variants kept in each round; 0 for no search
  double seconds = 60;  // for all the kernels together
  bool log = false;
};

struct Tuned {
  ProgramPtr program;
  Tuning tuning;
};

// For each step, the heuristics' program from `programs`, unless a variant gives the same results
// clearly faster. Finished searches are kept in the disk cache. `scalars` are the function's.
std::vector<Tuned> beam_search(Context& context, std::span<const Step> steps,
                               std::span<const ProgramPtr> programs,
                               std::span<const int64_t> scalars, const SearchOptions& options,
                               const Token* token);

}  // namespace tg
