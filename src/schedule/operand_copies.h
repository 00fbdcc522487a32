// Copies of a contraction's operands, in the forms that its tiles read fastest.
#pragma once

#include <initializer_list>
#include <unordered_map>

#include "schedule/pipeline.h"
#include "schedule/tiling.h"

namespace tg {

// Each call appends a stage for `user` to follow, and returns the load that reads its result. Equal
// copies, as of the weights in each step of a recurrent layer, are made once.
class OperandCopies {
 public:
  explicit OperandCopies(Pipeline& pipeline) : pipeline_(pipeline) {}

  // Along those of these axes that the operand has.
  Node row_major(const Stage& user, std::initializer_list<Nodes> order, const Node& operand);
  // In panels as wide as the tile. `value` is `load`, or the expression for what that would read.
  Node in_panels(const Stage& user, const Tiling& tiling, const Nodes& summed, const Node& load,
                 const Node& value);

 private:
  // Gives the buffer.
  int prepare(const Stage& user, Nodes axes, const Node& value, const Sym& address,
              const Shape& shape);

  Pipeline& pipeline_;
  std::unordered_map<Kernel, int> prepared_;  // with the device for the store's buffer
};

}  // namespace tg
