#include "codegen/codegen.h"

#include <cstdlib>

#include "codegen/halves.h"
#include "codegen/nests.h"

namespace tg {

LoopTree generate(const Kernel& kernel, const CodegenOptions& options) {
  Kernel plain = kernel;
  plain.stores = expand_halves(kernel.stores);
  if (plain.stores[0].source(0).op() == Op::Ranked) return sorting_nest(plain, options);
  return plain.tile ? tiled_nest(plain, options) : pointwise_nest(plain, options);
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
