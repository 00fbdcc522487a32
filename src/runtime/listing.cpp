#include "runtime/listing.h"

#include "base/error.h"
#include "base/options.h"
#include "runtime/execution/gpu_run.h"

namespace tg {

std::string code_of(const ProgramView& program, const Target* target, const char* options) {
  enum Form : uint8_t { Loops, Llvm, Assembly, Source, Expression };
  const size_t form = Options(options, {"form"})
                          .choice("form", {"loops", "llvm", "assembly", "source", "expression"});
  Context& context = *program.context;
  const KernelVariant& variant = program.variant;
  if (program.name == transfer_name) fail(Code::Unsupported, "a transfer has no code");
  if (variant.kernel.stores.empty()) {
    fail(Code::Unsupported, "kernel ", program.name,
         " has no text: load its file without trust=on, in a context that compiles");
  }
  if (form == Expression) return print_kernel(variant.kernel);
  const Target& own = context.backend(variant.device).target();
  if (target == nullptr) target = &own;
  if (target->gpu != own.gpu) {
    fail(Code::Unsupported, "kernel ", program.name, " was scheduled for ",
         device_name(variant.device), ", and the target is of another kind of device");
  }
  if (form == Loops) {
    const bool vectorize = context.settings().optimisations.vectorize;
    return print_loop_tree(
        generate(variant.kernel, {*target, vectorize, variant.tuning}).instructions);
  }
  // LLVM ends the process over a processor that it can't build for, and a file may name any.
  if (*target != own) fail(Code::Unsupported, "another device's target has only form=loops");
  if (form == (own.gpu ? Llvm : Source) ||
      (form == Assembly && own.gpu && own.gpu->dialect == Dialect::OpenCl)) {
    fail(Code::Unsupported, "the kernels of ", device_name(variant.device),
         " have no such form: try form=", own.gpu ? "source" : "llvm");
  }
  return listing_of(context, variant, form == Assembly);
}

}  // namespace tg
