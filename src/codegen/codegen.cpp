#include "codegen/codegen.h"

#include <cstdlib>

#include "codegen/gpu/generate.h"
#include "codegen/halves.h"
#include "codegen/nests.h"
#include "schedule/expression.h"

namespace tg {

namespace {

static_assert(local_buffer == scratch_buffer);

// x86-64 can from level 3 on, and Arm always.
bool widens_float16(const Target& target) {
  return target.vector_bytes >= 32 || target.triple.starts_with("aarch64");
}

Tasks emit_nest(Emitter& emitter, Kernel kernel) {
  kernel.stores = expand_halves(kernel.stores, widens_float16(emitter.options().target));
  if (kernel.stores[0].source(0).op() == Op::Ranked) return sorting_nest(emitter, kernel);
  if (const std::optional<Tasks> tasks = transposing_nest(emitter, kernel)) return *tasks;
  return kernel.tile ? tiled_nest(emitter, kernel) : pointwise_nest(emitter, std::move(kernel));
}

Tasks emit_phases(Emitter& emitter, const Kernel& kernel) {
  emitter.reserve_scratch(DType::UInt8, kernel.local_bytes);
  double work = 0;
  const Sym count = emitter.for_tasks(kernel.axes, {}, [&] {
    for (Kernel& phase : phases_of(kernel)) {
      const Tasks tasks = emit_nest(emitter, std::move(phase));
      work += static_cast<double>(tasks.count.max()) * tasks.work_each;
    }
  });
  return {count, work};
}

}  // namespace

LoopTree generate(const Kernel& kernel, const CodegenOptions& options) {
  if (options.target.gpu) return gpu::generate(kernel, options);
  Emitter emitter(options);
  const Tasks tasks =
      kernel.phases.empty() ? emit_nest(emitter, kernel) : emit_phases(emitter, kernel);
  return {emitter.code().finish(), tasks.count, emitter.scratch_bytes(), tasks.work_each};
}

std::vector<Tuning> neighbours_of(const Tuning& tuning, const Kernel& kernel) {
  constexpr int most_doublings = 2;
  const std::vector<Knob> knobs =
      kernel.tile ? std::vector{Knob::Unroll, Knob::DepthBlock, Knob::ColumnBlock, Knob::RowBlock}
                  : std::vector{Knob::Lanes, Knob::TaskSize};
  std::vector<Tuning> neighbours;
  for (const Knob knob : knobs) {
    for (const int change : {-1, 1}) {
      Tuning next = tuning;
      int8_t& times = next.doublings[static_cast<size_t>(knob)];
      times = static_cast<int8_t>(times + change);
      if (std::abs(times) <= most_doublings) neighbours.push_back(next);
    }
  }
  return neighbours;
}

}  // namespace tg
