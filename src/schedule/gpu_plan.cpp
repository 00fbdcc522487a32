#include "schedule/gpu_plan.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/traverse.h"
#include "schedule/expression.h"

namespace tg {
namespace {

// The first compute capability that has mma.m16n8k16.
constexpr int tensor_core_architecture = 80;

// The elements that are fetched for each one used, by threads that lie along the axis.
double waste_along(const Sym& address, const Node& axis) {
  const double stride = rough_stride(address, axis);
  if (stride == 0) return HUGE_VAL;
  return stride * std::max(1.0, sector_elements / points_of({&axis, 1}));
}

}  // namespace

int64_t power_of_two_in(double limit) {
  return static_cast<int64_t>(
      std::bit_floor(static_cast<uint64_t>(std::clamp(limit, 1.0, 0x1p62))));
}

Sym leading_address(std::span<const Node> roots, std::span<const Node> axes,
                    std::span<const Node> more_axes) {
  double most = 0;
  Sym leader;
  for (const Node& node : topological_order(roots, std::not_fn(is_reduction))) {
    if (node.op() != Op::Load) continue;
    const double points = points_of(axes, node.axes()) * points_of(more_axes, node.axes());
    // A load comes after those that find its address.
    if (points < most) continue;
    most = points;
    leader = address_of(node);
  }
  return leader;
}

bool lies_along(const Sym& address, std::span<const Node> axes, std::span<const Node> others) {
  return others.empty() || std::ranges::any_of(axes, [&](const Node& axis) {
           return waste_along(address, axis) < waste_along(address, others.back());
         });
}

Teams form_teams(double rows, double useful, bool adjacent, const Gpu& gpu, int64_t most_threads) {
  const int64_t all_rows = power_of_two_in(2 * rows - 1);
  int64_t size = std::min(power_of_two_in(useful), most_threads);
  if (!adjacent) {
    // A warp still has a row for each thread, and rows are shared only to fill the card.
    const int64_t room = std::max<int64_t>(1, most_threads / std::min(all_rows, warp_threads));
    size = std::min({size, room, power_of_two_in(threads_to_fill(gpu) / rows)});
  }
  // Warps must be whole.
  const int64_t per_group = std::min(std::max(all_rows, warp_threads / size), most_threads / size);
  return {size, per_group, adjacent};
}

uint64_t rows_of(const Kernel& kernel) {
  if (kernel.row_axes != 0) return kernel.row_axes;
  const auto is_global = [](const Node& reduction) { return reduction.axes() == 0; };
  const bool one_row = points_of(kernel.axes) <= longest_row &&
                       std::ranges::all_of(reductions_of(kernel), is_global);
  return one_row ? 0 : bits_of(kernel.axes);
}

Teams choose_teams(const Kernel& kernel, const Gpu& gpu, int64_t most_threads, int64_t terms_each) {
  const uint64_t row_bits = rows_of(kernel);
  const Nodes rows = select_axes(kernel.axes, row_bits);
  double longest = 0;
  bool adjacent = true;
  for (const Node& reduction : reductions_of(kernel)) {
    const std::span summed = axes_of(reduction);
    if ((reduction.axes() & ~row_bits) != 0 || points_of(summed) <= longest) continue;
    longest = points_of(summed);
    const std::span operands(reduction.sources().data(), summed.data());
    adjacent = lies_along(leading_address(operands, rows, summed), summed, rows);
  }
  longest = std::max(longest, points_of(kernel.axes, ~row_bits));
  return form_teams(points_of(rows), longest / static_cast<double>(terms_each), adjacent, gpu,
                    most_threads);
}

ProductAxes product_axes(const Node& dot, std::span<const Node> axes) {
  // All threads of a group must agree on the length of the sum.
  uint64_t shared = dot.source(0).axes() & dot.source(1).axes();
  for (const Node& summed : axes_of(dot)) shared |= extent_of(summed).axes();
  ProductAxes product = {select_axes(axes, shared),
                         select_axes(axes, ~shared & ~dot.source(1).axes()),
                         select_axes(axes, ~shared & dot.source(1).axes())};
  sort_by_stride(product.rows, leading_address({&dot.source(0), 1}, axes, axes_of(dot)));
  sort_by_stride(product.columns, leading_address({&dot.source(1), 1}, axes, axes_of(dot)));
  return product;
}

Node as_half(const Node& value) {
  if (value.dtype() != DType::Float32) return {};
  if (value.op() == Op::Cast && is_half(value.source(0).dtype())) return value.source(0);
  if (value.op() != Op::Where || value.source(2) != zero_of(DType::Float32)) return {};
  const Node padded = as_half(value.source(1));
  return padded ? compute(Op::Where, {value.source(0), padded, zero_of(padded.dtype())}) : Node();
}

std::optional<DType> tensor_core_dtype(const Node& dot, const Gpu& gpu) {
  if (gpu.dialect != Dialect::Cuda || gpu.architecture < tensor_core_architecture) return {};
  const Node a = as_half(dot.source(0));
  const Node b = as_half(dot.source(1));
  if (!a || !b || a.dtype() != b.dtype()) return {};
  return a.dtype();
}

Range tile_sides(const Node& dot, const Gpu& gpu) {
  // A tensor core gives each thread 2 by 2 sums, and a thread has registers for 8 by 8 float32.
  return {threads_per_side * (tensor_core_dtype(dot, gpu) ? 2 : 1),
          threads_per_side * (size_of(dot.dtype()) > 4 ? 4 : 8)};
}

}  // namespace tg
