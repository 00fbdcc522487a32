// A schedule as users inspect it: that of some lazy tensors, which can be run, or a JIT's.
#pragma once

#include <map>
#include <string_view>

#include "runtime/routine.h"

namespace tg {

class Plan {
 public:
  struct Label {
    std::string_view memory;
    size_t index = 0;
  };

  // What a schedule of lazy tensors is made from, and saved as.
  struct Work {
    Values targets;
    Values outputs;  // the tensors' values, which may be views of the targets
    Values stored;   // what else gets memory, because something holds it
  };

  Plan(ContextPtr context, std::shared_ptr<Executable> executable, Ints scalars)
      : context_(std::move(context)),
        executable_(std::move(executable)),
        scalars_(std::move(scalars)) {}
  static std::shared_ptr<Plan> of(const Tensors& tensors);
  static std::shared_ptr<Plan> of(const ContextPtr& context, Work work);

  const ContextPtr& context() const { return context_; }
  const Executable& executable() const { return *executable_; }
  const Schedule& schedule() const { return executable_->schedule(); }
  const Ints& scalars() const { return scalars_; }
  KernelVariant kernel(size_t index) const;
  std::string kernel_name(size_t index) const { return executable_->kernel_name(index); }
  // Null unless it is a schedule of lazy tensors, whose one kernel can stand alone.
  std::shared_ptr<Routine> as_routine() const;
  void run();
  TensorPtr output(size_t index) const;
  // Refuses a JIT's plan, and a schedule that has run.
  Work work() const;

  // For the inputs and outputs that users know as something else.
  std::map<int, Label> input_labels;
  std::map<int, Label> output_labels;
  size_t first_hoisted_index = 0;

 private:
  ContextPtr context_;
  std::shared_ptr<Executable> executable_;
  Ints scalars_;
  bool runnable_ = false;
  bool stands_alone_ = false;
  Work work_;  // only its outputs once it has run; under the context's run_mutex
  std::vector<std::weak_ptr<Value>> stored_;
};

}  // namespace tg
