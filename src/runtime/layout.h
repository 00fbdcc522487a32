// Where a view's elements lie among its base's, which are row-major.
#pragma once

#include <optional>

#include "ir/sym.h"

namespace tg {

struct Layout {
  Shape shape;
  Shape strides;
  Sym offset;

  static Layout row_major(const Shape& shape) { return {shape, row_major_strides(shape), 0}; }
  // Whether the elements follow each other in row-major order.
  bool is_contiguous() const;
  // Whether two elements may be the same one.
  bool may_overlap() const;
};

// The layout of `view`, a chain of movements over one Param that has the layout `from`. Nothing if
// it is no such chain, or if strides can't express it.
std::optional<Layout> layout_after(const Node& view, Layout from);

}  // namespace tg
