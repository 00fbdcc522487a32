// The ways in which a kernel's points are shared out among groups and threads.
#pragma once

#include "codegen/axes.h"
#include "codegen/gpu/group.h"

namespace tg::gpu {

struct Grid {
  Sym groups;
  int64_t threads = 1;
};

// Neighbouring threads take neighbouring points.
Grid pointwise_nest(Group& group, Nest nest);

// A team of threads for each row, which reduces it and then stores its columns.
Grid reducing_nest(Group& group, Nest nest);

// A team for each row, in which each thread scans a stretch.
Grid scanning_nest(Group& group, const Nest& nest);

// Each place is written by one thread only, in the order of the indices.
Grid scattering_nest(Group& group, const Nest& nest);

// A group for each tile of a contraction's results. Its half types are not yet expanded.
Grid tiled_nest(Group& group, Nest nest, Tile tile);

}  // namespace tg::gpu
