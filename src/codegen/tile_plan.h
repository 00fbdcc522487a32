// How a contraction is cut into blocks for the caches and the threads, and what it fetches ahead.
#pragma once

#include "codegen/axes.h"
#include "codegen/codegen.h"

namespace tg {

struct TilePlan {
  Tile tile;
  Node dot;
  int bytes = 0;  // of a sum
  int lanes = 0;
  int64_t width = 0;  // of a tile, in columns

  Node column;
  Sym columns;
  Nodes batch_axes;
  Nodes row_axes;
  Shape row_shape;
  Sym rows;
  Nest depth;        // the loops of one block of the depth, over the two operands
  Nodes block_axes;  // the loops over those blocks

  int64_t block_rows = 0;
  int64_t block_columns = 0;
  bool streams = false;  // the vector operand's rows are far apart
  bool in_task = false;  // it is one phase of a kernel
  // All the tasks of one block of columns fetch the next between them.
  bool shares_fetching = false;

  // The vector operand may convert it.
  Node vector_load() const;
  double task_products() const;
};

TilePlan plan_tiles(const Kernel& kernel, Tile tile, const CodegenOptions& options, bool in_task);

// The addresses in the vector operand to fetch at each step of a tile. `first_row_tile` is its
// task's.
Shape to_prefetch(const TilePlan& plan, const Sym& column, const Sym& row_tile,
                  const Sym& first_row_tile);

}  // namespace tg
