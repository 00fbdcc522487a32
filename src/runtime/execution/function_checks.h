// What a function from a file must be checked for, beyond the verifier, before it may run.
#pragma once

#include <span>

#include "schedule/schedule.h"

namespace tg {

// The distinct Params, by rising index.
Nodes params_of(const Function& function);

// Kernels rely on the range of each variable. `variables` are the first scalars, which each call
// sets within their ranges; the others below `first_fixed` may be anything; and the rest keep their
// values in `scalars`. Throws Code::Format.
void check_scalars(const Function& function, const Nodes& variables,
                   std::span<const int64_t> scalars, size_t first_fixed);

// The accesses of a verified function that ranges can't prove safe, to test once its scalars are
// known. Functions that libtg's own operations build pass for every value.
class AccessGuard {
 public:
  AccessGuard() = default;
  // Both throw Code::Format.
  explicit AccessGuard(const Function& function);
  void check(std::span<const int64_t> scalars) const;

 private:
  // Unless `reader` has no elements, each sum of `start` and a multiple of each step, from 0 to
  // below its count, must be in [0, size).
  struct Access {
    Shape reader;
    Sym start;
    Shape counts;
    Shape steps;
    Sym size;
  };

  void add(Access access);
  void add_accesses_of(const Node& node);

  std::vector<Access> accesses_;
  Shape sizes_;  // which must not be negative
};

}  // namespace tg
