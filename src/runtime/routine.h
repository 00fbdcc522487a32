// A whole function with its numbers fixed, to run on tensors that users give: what a program is
// outside of its schedule.
#pragma once

#include "runtime/native.h"
#include "runtime/tensor.h"

namespace tg {

class Routine {
 public:
  // Makes the outputs fresh and row-major, and numbers the inputs without gaps.
  static std::shared_ptr<Routine> of(ContextPtr context, Function function, Ints scalars);
  // From a file: checks the function, and compiles it unless the stored code will do.
  static std::shared_ptr<Routine> loaded(ContextPtr context, Function function, Ints scalars,
                                         StoredCode code);

  const ContextPtr& context() const { return context_; }
  const Function& function() const { return function_; }
  const Ints& scalars() const { return scalars_; }
  const StoredCode& stored_code() const { return stored_code_; }
  std::shared_ptr<Executable> executable() const;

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

}  // namespace tg
