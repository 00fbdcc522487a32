// One thread's sums in a contraction's tile, and the multiplications that add to them.
#pragma once

#include <optional>
#include <vector>

#include "codegen/gpu/group.h"
#include "schedule/gpu_plan.h"

namespace tg::gpu {

// An operand's part of one step, in shared memory: `depth` lines of `width` words. A word is one
// element, or two halves that follow each other along the sum.
struct Panel {
  DType dtype = DType::Void;
  int64_t first = 0;
  int64_t width = 0;
  int64_t depth = 0;
  int64_t pitch = 0;

  int64_t end() const { return first + depth * pitch; }
};

// A square of threads covers the tile. Along each side a thread has a short run of neighbouring
// results, then the other threads have theirs, and so on.
class RegisterTile {
 public:
  // Tensor cores do the work if `half` is given.
  RegisterTile(Group& group, Tile tile, DType dtype, std::optional<DType> half);

  // The words to leave after each line of a Panel, so that a warp's accesses fall in different
  // banks.
  int64_t padding() const { return half_ ? 8 : 4; }
  void multiply(const Panel& a, const Panel& b);

  // A slab is one row from every thread: `threads_per_side` rows in all.
  int64_t slabs() const { return rows_.count; }
  void write_slab(int64_t slab, int64_t pitch);
  Number row_in_tile(const Number& slab, const Number& row_in_slab) const;

 private:
  struct Side {
    int64_t count;  // of a thread's results
    int64_t run;
    Number thread;

    // Where a thread's result of that number lies, less `thread * run`.
    int64_t offset(int64_t result) const {
      return result / run * run * threads_per_side + result % run;
    }
  };

  math::Variable& sum(int64_t row, int64_t column);
  void multiply_in_threads(const Panel& a, const Panel& b);
  void multiply_in_warps(const Panel& a, const Panel& b, DType half);

  Group& group_;
  std::optional<DType> half_;
  Side rows_;
  Side columns_;
  std::vector<math::Variable> sums_;
  Reg first_sum_ = no_value;
};

}  // namespace tg::gpu
