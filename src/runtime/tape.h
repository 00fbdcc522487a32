// The part of the history that one result was computed from. Each value's body is differentiated on
// its own, from the result backwards.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "base/lock.h"
#include "runtime/cuts.h"
#include "runtime/tensor.h"

namespace tg {

// Both of the context's mutexes are held for as long as it lives.
class Tape {
 public:
  // `incoming` is the result's own gradient, or null for the 1 of a result with one element.
  Tape(Context& context, ValuePtr result, ValuePtr incoming);

  Values marked_values() const;
  // The present values of unmarked float tensors, apart from a computed result.
  Values unmarked_values() const;
  // Whether a realize or a JIT may have cut a path to the value.
  bool is_cut_from(const Value& value) const;

  // Null for a value that the result was not computed from.
  Values gradients(const Values& wrt);
  // The collectives that those need, in order, for take_part once the tape is gone.
  const Values& collectives() const { return collectives_; }

 private:
  void note(const Value& value, GradientUse use) const;
  void check_unchanged(const Value& value) const;
  void check_path_to(const ValuePtr& value) const;
  ValuePtr seed() const;
  void pass_back(const ValuePtr& value);

  Lock running_;
  Lock lock_;
  Recorder* recorder_;
  ValuePtr result_;
  ValuePtr incoming_;
  std::vector<const ValuePtr*> order_;
  Cuts cuts_;
  std::unordered_set<const Value*> leading_;  // those from which a wanted one can be reached
  std::unordered_map<const Value*, ValuePtr> cotangents_;
  Values collectives_;
};

// `a` may be null.
ValuePtr sum_of(const ValuePtr& a, const ValuePtr& b);

}  // namespace tg
