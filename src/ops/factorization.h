// What qr and svd share. Each is a long graph of steps that differ in nothing but their operands,
// so a few kernels are compiled and then repeated. They compute in float64.
#pragma once

#include "ops/matrices.h"

namespace tg::ops {

// The smaller of a matrix's two sizes, which sets the number of steps. Refuses what is no float
// matrix, a smaller size that is symbolic, and one past `limit`.
int64_t shorter_side(const Node& x, int64_t limit);

// The int64 scalars 0, 1, ... in memory. Constants would give each step kernels of its own.
Nodes step_numbers(int64_t count);

// Each matrix's largest magnitude, or 1 if that is 0. After a division by it, no square overflows.
Node scale_of(const Node& x);

struct QR {
  Node q;  // (m, columns)
  Node r;  // (columns, n)
};
// For matrices (m, n) with no element far above 1, and from min(m, n) to m columns.
QR householder(const Node& x, const Sym& columns);

// Whether y has one input x, of its own dtype, and for each (m, n) of x, min(m, n) rows of
// m + n + `extra` elements. With `may_be_full` it may have m rows.
bool packs_factors(const Node& y, int64_t extra, bool may_be_full);

}  // namespace tg::ops
