#include "train/checkpoint.h"

#include "base/error.h"
#include "ops/ops.h"
#include "runtime/access.h"
#include "runtime/assign.h"
#include "runtime/create.h"

namespace tg {
namespace {

ValuePtr converted(const TensorPtr& source, const Tensor& target) {
  const bool moves = source->device_index() != target.device_index();
  const ValuePtr value = (moves ? copy_to(source, target.device()) : source)->value();
  const Node body = ops::detach(ops::cast(value->type.seen_as(0), target.type().visible_dtype()));
  return derived_value(body, {value}, target.device_index());
}

}  // namespace

void restore(const NamedTensors& targets, const Tensors& sources) {
  Assignments assignments;
  // The new values do not depend on the old, so nothing else would keep those to go back to.
  Values olds;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!sources[i]) continue;
    const TensorPtr& target = targets.tensors[i];
    common_context({targets.tensors[0], target, sources[i]});
    if (sources[i]->type().shape != target->type().shape) {
      fail(Code::Shape, "\"", targets.names[i], "\" has the shape ", target->type().shape,
           " in the model, but ", sources[i]->type().shape, " in the state");
    }
    check_writable(*target);
    olds.push_back(read_slot(target->slot()));
    assignments.emplace_back(target, converted(sources[i], *target));
  }
  if (!assignments.empty()) assign_now(std::move(assignments));
}

}  // namespace tg
