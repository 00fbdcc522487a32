// A schedule as users inspect it: that of some lazy tensors, which can be run, or a JIT's.
#pragma once

#include <map>
#include <string_view>

#include "runtime/executable.h"
#include "runtime/tensor.h"

namespace tg {

class Plan {
 public:
  struct Label {
    std::string_view memory;
    size_t index = 0;
  };

  Plan(ContextPtr context, std::shared_ptr<Executable> executable, Ints scalars)
      : context_(std::move(context)),
        executable_(std::move(executable)),
        scalars_(std::move(scalars)) {}
  static std::shared_ptr<Plan> of(const Tensors& tensors);

  const ContextPtr& context() const { return context_; }
  const Schedule& schedule() const { return executable_->schedule(); }
  const Ints& scalars() const { return scalars_; }
  KernelVariant kernel(size_t index) const;
  void run();

  // For the inputs and outputs that users know as something else.
  std::map<int, Label> input_labels;
  std::map<int, Label> output_labels;
  size_t first_hoisted_index = 0;

 private:
  ContextPtr context_;
  std::shared_ptr<Executable> executable_;
  Ints scalars_;
  bool runnable_ = false;
  Values targets_;  // until it has run; under the context's run_mutex
};

}  // namespace tg
