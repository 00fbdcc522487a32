// Random tensors, as pure functions of a seed, a draw's counter and each element's position.
#pragma once

#include "ir/node.h"

namespace tg::ops {

// random.cpp
// The two int64 scalars that select one draw's numbers. An element depends on them and on its
// row-major position alone.
struct Draw {
  Node seed;
  Node counter;
};
Node rand(const Draw& draw, const Shape& shape, DType dtype);
// `low` and `high` are weak scalars.
Node uniform(const Draw& draw, const Shape& shape, DType dtype, const Node& low, const Node& high);
Node randn(const Draw& draw, const Shape& shape, DType dtype);
// `mean` and `deviation` are weak scalars.
Node normal(const Draw& draw, const Shape& shape, DType dtype, const Node& mean,
            const Node& deviation);
// Refuses what tg_randint refuses.
void check_randint(DType dtype, int64_t low, int64_t high);
Node randint(const Draw& draw, const Shape& shape, DType dtype, const Node& low, const Node& high);

// sampling.cpp
Node randperm(const Draw& draw, int64_t count, DType dtype);
Node multinomial(const Draw& draw, const Node& weights, int64_t samples, bool replacement);

}  // namespace tg::ops
