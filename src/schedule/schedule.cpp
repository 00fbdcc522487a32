#include "schedule/schedule.h"

#include "base/hash.h"
#include "schedule/gpu_passes.h"
#include "schedule/passes.h"

namespace tg {

Nodes roots_of(std::span<const Output> outputs) {
  Nodes roots;
  for (const Output& output : outputs) roots.push_back(output.node);
  return roots;
}

Pipeline make_pipeline(const Function& function, const Target& target, Optimisations enabled,
                       const Gpus& gpus) {
  const std::vector<Output> outputs = simplify(function.outputs, enabled.simplify);
  Pipeline pipeline = fuse(outputs, enabled.fuse, gpus);
  for (BufferPlan& buffer : pipeline.buffers) {
    buffer.steady = buffer.role == Role::Input && !function.steady_inputs.empty() &&
                    function.steady_inputs[buffer.index];
  }
  avoid_float64(pipeline);
  if (enabled.fuse) fuse_gpu_operands(pipeline);
  if (enabled.fuse) merge_stages(pipeline);
  if (enabled.winograd && enabled.vectorize) use_winograd(pipeline, target);
  choose_layouts(pipeline, target, enabled.vectorize);
  if (enabled.vectorize) tile_for_gpus(pipeline);
  split_reductions(pipeline);
  sort_by_merging(pipeline);
  if (enabled.fuse) join_in_blocks(pipeline, target);
  order_writes(pipeline);
  return pipeline;
}

Schedule make_schedule(const Function& function, const Target& target, Optimisations enabled,
                       const Gpus& gpus) {
  return plan_memory(make_pipeline(function, target, enabled, gpus), function);
}

}  // namespace tg

size_t std::hash<tg::Function>::operator()(const tg::Function& function) const noexcept {
  uint64_t mixed = 0;
  for (const tg::Output& output : function.outputs) mixed = tg::hash_mix(mixed, output.node.hash());
  return mixed;
}
