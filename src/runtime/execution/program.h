// Kernels with their machine code.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/context.h"

namespace tg {

struct Program {
  std::string name;
  Sym tasks;  // over the kernel's variables
  int64_t scratch_bytes = 0;
  double work_per_task = 0;
  std::unique_ptr<MachineCode> code;  // null for a step that needs none, such as a transfer

  // False if an index was out of range. `scratch` has room for all the back end's workers.
  bool run(Backend& backend, std::span<const int64_t> args, std::byte* scratch) const;
};

using ProgramPtr = std::shared_ptr<const Program>;

// A kernel as one device would compile it.
struct KernelVariant {
  Kernel kernel;
  int device = 0;
  Tuning tuning = {};
};

LoopTree loop_tree_of(Context& context, const KernelVariant& variant);
std::string listing_of(Context& context, const KernelVariant& variant, bool assembly);

// Compiles them all, in parallel, past the cache in memory. They are for one processor.
std::vector<ProgramPtr> compile_variants(Context& context, std::span<const KernelVariant> variants);

// The steps' programs. Equal kernels are compiled once, and only if the cache lacks them.
std::vector<ProgramPtr> programs_for(Context& context, std::span<const Step> steps);

}  // namespace tg
