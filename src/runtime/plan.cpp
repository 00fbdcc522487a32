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
  Work work = {values_to_realize(tensors), {}, {}};
  for (const TensorPtr& tensor : tensors) work.outputs.push_back(tensor->value());
  return of(context, std::move(work));
}

std::shared_ptr<Plan> Plan::of(const ContextPtr& context, Work work) {
  Preview found = preview(*context, work.targets);
  auto plan =
      std::make_shared<Plan>(context, std::move(found.executable), std::move(found.scalars));
  plan->runnable_ = true;
  plan->stands_alone_ = found.reads_in_order && plan->schedule().steps.size() == 1;
  plan->work_ = std::move(work);
  plan->stored_.assign(found.stored.begin(), found.stored.end());
  return plan;
}

std::shared_ptr<Routine> Plan::as_routine() const {
  return stands_alone_ ? Routine::of(context_, executable_->function(), scalars_) : nullptr;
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
  if (work_.targets.empty()) fail(Code::Argument, "the schedule has run already");
  // Through the cache, which gives this schedule unless some of its work has been done meanwhile.
  realize(*context_, work_.targets);
  work_.targets.clear();
  work_.stored.clear();
}

TensorPtr Plan::output(size_t index) const {
  if (!runnable_) fail(Code::Argument, "a JIT's plan has no tensors: call the JIT");
  if (index >= work_.outputs.size()) {
    fail(Code::Argument, "output ", index, " is out of range: the schedule has ",
         work_.outputs.size());
  }
  const ValuePtr& value = work_.outputs[index];
  const Lock lock(context_->graph_mutex);
  // A second tensor over a user's memory would write into it.
  return Tensor::make(context_,
                      value->buffer && value->buffer->borrowed() ? copy_of(value) : value);
}

Plan::Work Plan::work() const {
  if (!runnable_) fail(Code::Argument, "a JIT's plan is saved only as a part of the JIT");
  const Lock running(context_->run_mutex);
  if (work_.targets.empty()) fail(Code::Argument, "the schedule has run already");
  Work work = {work_.targets, work_.outputs, {}};
  for (const std::weak_ptr<Value>& stored : stored_) {
    if (ValuePtr value = stored.lock()) work.stored.push_back(std::move(value));
  }
  return work;
}

}  // namespace tg
