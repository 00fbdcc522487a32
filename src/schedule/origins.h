// Traces kernels back to the nodes that they compute, for pictures of a graph.
#pragma once

#include "schedule/schedule.h"

namespace tg {

struct StepOrigin {
  Step step;
  // Of the function as it was given. Cheap nodes may be computed by several steps.
  Nodes nodes;
  std::vector<size_t> sources;  // the earlier steps whose results it reads
};

// The steps that make_schedule gives, without the prologue's. It schedules anew, so that no
// schedule has to keep what only a picture needs.
std::vector<StepOrigin> trace_steps(const Function& function, const Target& target,
                                    Optimisations enabled, const Gpus& gpus);

}  // namespace tg
