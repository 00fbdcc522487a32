// Building and reading the scalar expressions inside kernels.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "ir/sym.h"

namespace tg {

constexpr uint64_t all_axes = ~uint64_t{0};

Node make_axis(int id, const Sym& extent);
inline int id_of(const Node& axis) { return static_cast<int>(axis.arg(0)); }
inline uint64_t bit_of(const Node& axis) { return uint64_t{1} << id_of(axis); }
inline Sym extent_of(const Node& axis) { return Sym(axis.source(0)); }
uint64_t bits_of(std::span<const Node> axes);
// Those of `axes` that are among the bits.
Nodes select_axes(std::span<const Node> axes, uint64_t among);
// The greatest number of points.
double points_of(std::span<const Node> axes, uint64_t among = all_axes);
// The greatest number of elements.
double elements_of(const Shape& shape);

// A scalar operation, in canonical form.
Node compute(Op op, Nodes sources);
Node always();
Node both(const Node& a, const Node& b);
// Whether 0 <= index < size.
Node inside(const Sym& index, const Sym& size);
Node zero_of(DType dtype);

// The buffer that is a task's own scratch memory, where only a kernel with phases has accesses.
constexpr int local_buffer = -1;

Node make_load(int buffer, DType dtype, const Shape& index, const Node& mask = always());
Node make_store(int buffer, const Node& value, const Shape& index);
// A store that may hit one place several times, and combines as Op::Scatter does.
Node make_scatter(int buffer, const Node& value, const Sym& address, Op combination);
// Of a Load or a Store.
inline int buffer_of(const Node& access) { return static_cast<int>(access.arg(0)); }
Shape index_of(const Node& access);
// The only index, once layouts are chosen.
inline Sym address_of(const Node& access) { return Sym(access.source(1)); }
inline bool scatters(const Node& store) { return store.args().size() > 1; }
inline Op combination_of(const Node& store) {
  return scatters(store) ? static_cast<Op>(store.arg(1)) : Op::Copy;
}
Nodes loads_in(std::span<const Node> roots);
Nodes renumber_buffers(std::span<const Node> roots, const std::function<int(int)>& number);

// `value` itself if there are no axes, as is the product for make_dot. That multiplies the Dot by
// any factor of an operand that does not depend on the axes.
Node make_loop(Op reduction, const Node& value, std::span<const Node> axes);
Node make_dot(const Node& a, const Node& b, std::span<const Node> axes);
// A Dot's sum as a Loop, which rounds as a contraction may: it fuses each multiply-add.
Node make_product_loop(const Node& a, const Node& b, std::span<const Node> axes);
bool is_product_loop(const Node& loop);
// Under a Dot's operand, which may convert it from a narrower dtype.
inline const Node& load_of(const Node& operand) {
  return operand.op() == Op::Cast ? operand.source(0) : operand;
}
inline bool is_reduction(const Node& node) { return node.op() == Op::Loop || node.op() == Op::Dot; }
inline Op operation_of(const Node& reduction) {
  return reduction.op() == Op::Dot ? Op::Add : static_cast<Op>(reduction.arg(0));
}
inline std::span<const Node> axes_of(const Node& reduction) {
  return std::span(reduction.sources()).subspan(reduction.op() == Op::Dot ? 2 : 1);
}

// The row-major position of an index, and back.
Sym flatten_index(const Shape& index, const Shape& shape);
Shape unflatten_index(const Sym& position, const Shape& shape);

// How far `address` moves for each step of `axis`, if that is always the same.
std::optional<Sym> stride_along(const Sym& address, const Node& axis);
// Whether it is a Load whose lanes along the axis come from whole vectors by a shuffle.
bool has_near_stride(const Node& access, const Node& axis);
// The size of a step, roughly, whatever the address is.
double rough_stride(const Sym& address, const Node& axis);
// Whether every axis has a stride that no axis changes.
bool is_affine(const Sym& index);
// Sorts by falling stride. Axes that the address does not depend on come first.
void sort_by_stride(Nodes& axes, const Sym& address);

}  // namespace tg
