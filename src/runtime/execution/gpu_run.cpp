#include "runtime/execution/gpu_run.h"

#include <algorithm>

#include "ir/traverse.h"
#include "ir/variable.h"
#include "schedule/expression.h"

namespace tg {
namespace {

std::byte* pointer_to(int64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

bool is_transfer(const Step& step) {
  if (step.buffers.size() != 2 || step.written != 1) return false;
  const Memory& to = step.buffers[0];
  const Memory& from = step.buffers[1];
  if (same_processor(to.device, from.device) || to.bytes != from.bytes ||
      step.kernel.stores.size() != 1) {
    return false;
  }
  const Node& store = step.kernel.stores[0];
  const Node& value = store.source(0);
  return value.op() == Op::Load && value.source(0) == always() && !scatters(store) &&
         address_of(value) == address_of(store) && to.skipped_bytes + from.skipped_bytes == 0 &&
         points_of(step.kernel.axes) * size_of(value.dtype()) >=
             static_cast<double>(to.bytes.max());
}

std::set<int> processors_of(const Function& function) {
  std::set<int> processors;
  const auto add = [&](int device) { processors.insert(is_gpu(device) ? device : 0); };
  for (const Output& output : function.outputs) add(output.device);
  for (const Node& node : topological_order(roots_of(function.outputs))) {
    if (node.device() != no_device) add(node.device());
  }
  return processors;
}

Gpus gpus_of(Context& context, const Function& function) {
  Gpus gpus;
  for (const int device : processors_of(function)) {
    if (const std::optional<Gpu>& gpu = context.backend(device).target().gpu) gpus[device] = *gpu;
  }
  return gpus;
}

GpuRun::GpuRun(Context& context, LaunchHistories& histories, std::span<const Step> steps,
               std::span<const ProgramPtr> programs, std::span<const int64_t> scalars)
    : context_(context), histories_(histories), scalars_(scalars) {
  for (size_t i = 0; i < steps.size(); ++i) {
    const int device = steps[i].buffers[0].device;
    if (is_gpu(device) && programs[i]->code && GpuBackend::checks_indices(*programs[i]->code)) {
      ++checks_[device].left;
    }
  }
  for (auto& [device, checks] : checks_) {
    checks.fault = context.allocate(sizeof(int32_t), device);
    clear_bytes(checks.fault->memory(), checks.fault->data(), checks.fault->bytes());
  }
}

GpuBackend& GpuRun::backend(int device) const {
  return static_cast<GpuBackend&>(context_.backend(device));
}

void GpuRun::transfer(const Memory& from, int64_t address, int device, std::byte* to) {
  flush();
  copy_bytes(context_.allocator(device)->memory(), to, context_.allocator(from.device)->memory(),
             pointer_to(address - from.skipped_bytes), evaluate(from.bytes, scalars_));
}

// Besides a copy's source, that is what belongs to no device, such as a range of integers, and was
// stored for a step of another.
void GpuRun::fetch_operands(const Step& step, std::span<int64_t> args) {
  if (is_transfer(step)) return;
  const int device = step.buffers[0].device;
  if (device != device_) flush();
  for (size_t i = step.written; i < step.buffers.size(); ++i) {
    const Memory& from = step.buffers[i];
    if (same_processor(from.device, device)) continue;
    std::byte* copy =
        fetched_.emplace_back(context_.allocate(evaluate(from.bytes, scalars_), device))->data();
    transfer(from, args[i], device, copy);
    args[i] = reinterpret_cast<intptr_t>(copy) + from.skipped_bytes;
  }
}

bool GpuRun::step(const Step& step, const Program& program, std::span<const int64_t> args) {
  const int device = step.buffers[0].device;
  if (!program.code) {
    transfer(step.buffers[1], args[1], device, pointer_to(args[0]));
    return true;
  }
  Checks* checks = GpuBackend::checks_indices(*program.code) ? &checks_.at(device) : nullptr;
  if (const int64_t groups = evaluate(program.tasks, args); groups > 0) {
    device_ = device;
    held_.push_back(GpuBackend::prepare(*program.code, args.data(), groups,
                                        checks != nullptr ? checks->fault->data() : nullptr));
  }
  // A schedule overwrites no input before its last check.
  return checks == nullptr || --checks->left > 0 || !found_fault(*checks);
}

bool GpuRun::found_fault(const Checks& checks) {
  flush();
  int32_t fault = 0;
  copy_bytes(nullptr, reinterpret_cast<std::byte*>(&fault), checks.fault->memory(),
             checks.fault->data(), sizeof fault);
  return fault != 0;
}

void GpuRun::flush() {
  if (held_.empty()) return;
  const std::lock_guard lock(histories_.mutex);
  backend(device_).launch(held_, histories_.by_stretch[{device_, stretches_++}]);
  held_.clear();
}

}  // namespace tg
