// Schedules, programs and descriptions.
#include "api/boundary.h"
#include "base/options.h"
#include "format/describe.h"
#include "format/onnx/source.h"
#include "format/outline.h"
#include "ir/variable.h"
#include "runtime/access.h"
#include "runtime/listing.h"

using namespace tg;
using namespace tg::api;

namespace {

Outline outline_behind(void* handle) {
  switch (const HandleKind kind = object_of(handle)->kind) {
    case HandleKind::Tensor: return outline_of(get(static_cast<tg_tensor*>(handle)));
    case HandleKind::Graph: return outline_of(*get(static_cast<tg_graph*>(handle)));
    case HandleKind::Jit: return outline_of(*get(static_cast<tg_jit*>(handle)));
    case HandleKind::Schedule: return outline_of(*get(static_cast<tg_schedule*>(handle)));
    case HandleKind::Program: {
      const std::shared_ptr<ProgramView> program = get(static_cast<tg_program*>(handle));
      const Routine& routine = program->whole();
      return outline_of(Plan(routine.context(), routine.executable(), routine.scalars()));
    }
    default:
      fail(Code::Argument, "expected a tensor, a graph, a JIT, a schedule or a program, but got ",
           kind);
  }
}

std::string description_of(void* handle) {
  switch (const HandleKind kind = object_of(handle)->kind) {
    case HandleKind::Tensor:
    case HandleKind::Graph: return outline_json(outline_behind(handle));
    case HandleKind::Context: return describe(*get(static_cast<tg_context*>(handle)));
    case HandleKind::Target: return describe(*get(static_cast<tg_target*>(handle)));
    case HandleKind::Onnx: return onnx::describe(*get(static_cast<tg_onnx*>(handle)));
    case HandleKind::Schedule: return describe(*get(static_cast<tg_schedule*>(handle)));
    case HandleKind::Jit: return describe(*get(static_cast<tg_jit*>(handle)));
    case HandleKind::Rules: return describe(get(static_cast<tg_rules*>(handle))->copy());
    default:
      fail(Code::Argument,
           "expected a tensor, a graph, an ONNX model, a JIT, a schedule, rules, a context or a "
           "target, but got ",
           kind);
  }
}

}  // namespace

tg_schedule* tg_schedule_new(tg_tensor* const* tensors, size_t count) {
  return make<tg_schedule>("schedule_new", [&] { return Plan::of(tensors_of(tensors, count)); });
}

tg_error* tg_schedule_run(tg_schedule* schedule) {
  return attempt("schedule_run", [&] { get(schedule)->run(); });
}

int64_t tg_schedule_kernel_count(tg_schedule* schedule) {
  return ask<int64_t>(-1, [&] { return std::ssize(get(schedule)->schedule().steps); });
}

tg_tensor* tg_schedule_output(tg_schedule* schedule, size_t index) {
  return make<tg_tensor>("schedule_output", [&] { return get(schedule)->output(index); });
}

tg_program* tg_schedule_kernel(tg_schedule* schedule, size_t index) {
  return make<tg_program>("schedule_kernel", [&] {
    const std::shared_ptr<Plan> plan = get(schedule);
    const KernelVariant variant = plan->kernel(index);
    return std::make_shared<ProgramView>(
        ProgramView{plan->context(), variant, plan->kernel_name(index), plan->as_routine()});
  });
}

const char* tg_program_name(tg_program* program) {
  return ask<const char*>(nullptr, [&] { return get(program)->name.c_str(); });
}

tg_error* tg_program_run(tg_program* program, tg_tensor* const* inputs, size_t n_inputs,
                         tg_tensor** outputs, size_t n_outputs) {
  return attempt("program_run", [&] {
    hand_out(array_of(outputs, n_outputs, "outputs"), [&] {
      const std::shared_ptr<ProgramView> known = get(program);
      return known->whole().run(tensors_of(inputs, n_inputs), n_outputs);
    });
  });
}

tg_blob* tg_program_code(tg_program* program, const char* options) {
  return make<tg_blob>("program_code", [&] {
    return std::make_shared<std::string>(code_of(*get(program), nullptr, options));
  });
}

tg_blob* tg_describe(void* handle, const char* options) {
  return make<tg_blob>("describe", [&] {
    object_of(handle);
    const Options none(options, {});
    return std::make_shared<std::string>(description_of(handle));
  });
}

tg_blob* tg_export_graph(void* handle, const char* options) {
  return make<tg_blob>("export_graph", [&] {
    object_of(handle);
    const bool dot = Options(options, {"format"}).choice("format", {"json", "dot"}) == 1;
    return std::make_shared<std::string>(
        (dot ? outline_dot : outline_json)(outline_behind(handle)));
  });
}

tg_target* tg_device_target(tg_device* device) {
  return make<tg_target>("device_target", [&] {
    const Device known = get(device)->device;
    return std::make_shared<Target>(known.context->backend(known.index).target());
  });
}

tg_blob* tg_target_code(tg_target* target, tg_program* program, const char* options) {
  return make<tg_blob>("target_code", [&] {
    const std::shared_ptr<Target> known = get(target);
    return std::make_shared<std::string>(code_of(*get(program), known.get(), options));
  });
}

tg_blob* tg_buffer_of(tg_tensor* x) {
  return make<tg_blob>("buffer_of", [&] {
    const TensorPtr base = get(x)->base();
    const Type type = base->type();
    const std::optional<int64_t> count = known_value(numel(type.shape));
    auto bytes =
        std::make_shared<std::string>(count.value_or(0) * size_of(type.visible_dtype()), 0);
    read(base, reinterpret_cast<std::byte*>(bytes->data()), bytes->size());
    return bytes;
  });
}
