// Schedules, programs and descriptions.
#include "api/boundary.h"
#include "base/options.h"
#include "format/describe.h"

using namespace tg;
using namespace tg::api;

namespace {

std::string description_of(void* handle) {
  switch (const HandleKind kind = object_of(handle)->kind) {
    case HandleKind::Tensor: return describe(get(static_cast<tg_tensor*>(handle)));
    case HandleKind::Graph: return describe(*get(static_cast<tg_graph*>(handle)));
    case HandleKind::Schedule: return describe(*get(static_cast<tg_schedule*>(handle)));
    case HandleKind::Rules: return describe(get(static_cast<tg_rules*>(handle))->copy());
    default:
      fail(Code::Argument, "expected a tensor, a graph, a schedule or rules, but got ", kind);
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

tg_program* tg_schedule_kernel(tg_schedule* schedule, size_t index) {
  return make<tg_program>("schedule_kernel", [&] {
    const std::shared_ptr<Plan> plan = get(schedule);
    const KernelVariant variant = plan->kernel(index);
    return std::make_shared<ProgramView>(
        ProgramView{plan->context(), variant, name_of(variant.kernel)});
  });
}

const char* tg_program_name(tg_program* program) {
  return ask<const char*>(nullptr, [&] { return get(program)->name.c_str(); });
}

tg_blob* tg_program_code(tg_program* program, const char* options) {
  return make<tg_blob>("program_code", [&] {
    const std::shared_ptr<ProgramView> known = get(program);
    const size_t form = Options(options, {"form"}).choice("form", {"loops", "llvm", "assembly"});
    return std::make_shared<std::string>(
        form == 0 ? print_loop_tree(loop_tree_of(*known->context, known->variant).instructions)
                  : listing_of(*known->context, known->variant, form == 2));
  });
}

tg_blob* tg_describe(void* handle, const char* options) {
  return make<tg_blob>("describe", [&] {
    object_of(handle);
    const Options none(options, {});
    return std::make_shared<std::string>(description_of(handle));
  });
}
