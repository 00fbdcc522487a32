// A whole function with its numbers fixed, to run on tensors that users give: what a program is
// outside of its schedule.
#pragma once

#include "runtime/execution/native.h"
#include "runtime/tensor.h"

namespace tg {

class Routine {
 public:
  // Makes the outputs fresh and row-major, and numbers the inputs without gaps.
  static std::shared_ptr<Routine> of(ContextPtr context, Function function, Ints scalars);
  // From a file, whose function has passed the verifier.
  static std::shared_ptr<Routine> checked(ContextPtr context, Function function, Ints scalars,
                                          StoredCode code);
  // Takes the stored code or compiles, before the routine is shared.
  void load() { executable_ = load_executable(*context_, function_, stored_code_); }

  const ContextPtr& context() const { return context_; }
  const Function& function() const { return function_; }
  const Ints& scalars() const { return scalars_; }
  const StoredCode& stored_code() const { return stored_code_; }
  std::shared_ptr<Executable> executable() const;
  std::vector<Type> input_types() const;
  std::vector<Type> output_types() const;

  Tensors run(const Tensors& inputs, size_t outputs) const;

 private:
  Type type_of(const Node& node, int device) const;

  ContextPtr context_;
  Function function_;
  Ints scalars_;
  Nodes inputs_;
  StoredCode stored_code_;
  std::shared_ptr<Executable> executable_;  // null unless it was loaded
};

// A kernel as users see it.
struct ProgramView {
  ContextPtr context;
  KernelVariant variant;  // with no stores, if a file gave only the machine code
  std::string name;
  std::shared_ptr<Routine> routine;  // null for a part of a larger schedule

  // Refuses such a part.
  const Routine& whole() const;
};

}  // namespace tg
