// A collective as a step of a schedule. Its kernel has no axes and no machine code: its one store
// names the buffers, which are row-major and in the host's memory, and the runtime does the rest.
#pragma once

#include "schedule/kernel.h"

namespace tg {

// The same result, with copies to and from the host around it if it is on another device.
Node collective_on_host(const Node& collective);

// `loads` read the first element of each of its sources.
Node store_of_collective(const Node& collective, int buffer, const Nodes& loads);

bool is_collective(const Kernel& kernel);

// What such a kernel holds.
struct CollectiveStep {
  explicit CollectiveStep(const Kernel& kernel);

  Node node;  // for Collective::of
  DType dtype;
  Shape shape;  // the operand's, as is the dtype
  int operand;  // these two are buffers
  int result;
};

}  // namespace tg
