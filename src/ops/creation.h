// Tensors that depend on no other tensor.
#pragma once

#include "ir/node.h"

namespace tg::ops {

// Weak constants, which are compiled into kernels.
Node number(double value);
Node integer(int64_t value);
// A weak integer with a size's value.
Node size_value(const Sym& size);
// Every element is `value`, a scalar, cast to `dtype`.
Node full(const Shape& shape, const Node& value, DType dtype);
Node eye(const Sym& rows, const Sym& columns, DType dtype);
Node arange(const Sym& start, const Sym& stop, int64_t step, DType dtype);

}  // namespace tg::ops
