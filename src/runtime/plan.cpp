#include "runtime/plan.h"

#include "base/error.h"
#include "base/lock.h"
#include "runtime/access.h"
#include "runtime/realize.h"

namespace tg {

std::shared_ptr<Plan> Plan::of(const Tensors& tensors) {
  const ContextPtr& context = common_context(tensors);
  if (active_recorder(*context) != nullptr) {
    fail(Code::Jit, "nothing is scheduled during a capture: inspect the JIT's plan afterwards");
  }
  Values targets = values_to_realize(tensors);
  Preview found = preview(*context, targets);
  auto plan =
      std::make_shared<Plan>(context, std::move(found.executable), std::move(found.scalars));
  plan->runnable_ = true;
  plan->targets_ = std::move(targets);
  return plan;
}

KernelVariant Plan::kernel(size_t index) const {
  const std::vector<Step>& steps = schedule().steps;
  if (index >= steps.size()) {
    fail(Code::Argument, "kernel ", index, " is out of range: the schedule has ", steps.size());
  }
  return {steps[index].kernel, steps[index].buffers[0].device, executable_->tuning(index)};
}

void Plan::run() {
  if (!runnable_) fail(Code::Argument, "a JIT's plan runs only through the JIT");
  const Lock running(context_->run_mutex);
  if (targets_.empty()) fail(Code::Argument, "the schedule has run already");
  // Through the cache, which gives this schedule unless some of its work has been done meanwhile.
  realize(*context_, targets_);
  targets_.clear();
}

}  // namespace tg
