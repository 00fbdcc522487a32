// Emits an Op::Loop or an Op::Running: an accumulator, and loops that update it.
#include "codegen/axes.h"
#include "codegen/emitter.h"
#include "codegen/vector_math.h"
#include "codegen/vectorize.h"
#include "schedule/expression.h"

namespace tg {
namespace {

// A float32 sum of this many terms of one sign is within 1e-6. Longer ones are kept in float64.
constexpr double longest_narrow_sum = 16;
// A contraction may round more, as its tiles do.
constexpr double longest_narrow_products = 128;
// Only so that a pooling window needs no branches.
constexpr int window_unroll = 3;
constexpr size_t small_body = 40;

constexpr int64_t least_strip_stride = 192;  // in bytes, as are the next two
constexpr int64_t largest_band = 64 << 10;
constexpr int64_t ahead_in_row = 256;

// The hardware does not follow vectors that walk down a narrow strip of memory. These are the loads
// of a later strip: the one below, where the rows are short, and else one to the right.
Nodes later_strips(const Nest& nest, const Node& lane) {
  if (nest.axes.size() != 1 || points_of(nest.axes) <= longest_narrow_sum) return {};
  Nodes later;
  for (const Node& load : topological_order(nest.roots, std::not_fn(is_reduction))) {
    if (load.op() != Op::Load) continue;
    const Sym address = address_of(load);
    const int64_t bytes = size_of(load.dtype());
    const std::optional<Sym> stride = stride_along(address, nest.axes[0]);
    if (buffer_of(load) == scratch_buffer || stride_along(address, lane) != Sym(1) || !stride ||
        stride->min() * bytes < least_strip_stride) {
      continue;
    }
    const Sym band = *stride * extent_of(nest.axes[0]);
    const Sym ahead = band.max() <= largest_band / bytes ? band : ahead_in_row / bytes;
    later.push_back(make_load(buffer_of(load), load.dtype(), {address + ahead}));
  }
  return later;
}

// Takes one of a reduction's axes out of its nest, if the terms are best computed in vectors.
std::optional<VectorLoop> take_vector_axis(Nest& nest, const CodegenOptions& options) {
  const Node axis = options.vectorize ? choose_reduce_vector(nest, options.target) : Node();
  if (!axis) return std::nullopt;
  VectorLoop vectors(axis, choose_lanes(nest, axis, true, options), reduce_lane_id);
  std::erase(nest.axes, axis);
  nest.roots = substitute(nest.roots, {{axis, vectors.position().node()}});
  return vectors;
}

bool needs_float64(const Node& loop, const Nest& nest, const std::optional<VectorLoop>& vectors) {
  // Adding up a vector's lanes in pairs rounds about this many times more.
  constexpr double roundings_across_lanes = 4;
  if (operation_of(loop) != Op::Add || loop.dtype() != DType::Float32) return false;
  const double steps = vectors && vectors->step ? points_of(std::span(&vectors->step, 1)) : 1;
  return points_of(nest.axes) * steps + (vectors ? roundings_across_lanes : 0) >
         (is_product_loop(loop) ? longest_narrow_products : longest_narrow_sum);
}

}  // namespace

Reg Emitter::emit_loop(const Node& node) {
  const Op op = operation_of(node);
  Nest nest = {{axes_of(node).begin(), axes_of(node).end()}, {node.source(0)}};
  hoist(nest.roots);
  order_by_memory(nest);
  tidy_axes(nest, first_reduce_id);

  // If the results are not a vector already, the terms can be.
  const std::optional<VectorLoop> vectors =
      is_vector(node) ? std::nullopt : take_vector_axis(nest, options_);
  const int own_lanes = vectors ? vectors->lanes() : 1;
  const int lanes = is_vector(node) ? lanes_.count : own_lanes;
  const bool multiplies = is_product_loop(node);
  const bool wide = needs_float64(node, nest, vectors);
  const DType dtype = wide ? DType::Float64 : node.dtype();

  const Reg total = code_.variable(code_.constant(identity_of(op, dtype), lanes));
  // Converting every term would cost more than adding it, so a few at a time are added first.
  const Node stretched = !wide ? Node() : vectors ? vectors->step : nest.axes.back();
  const DType narrow = stretched ? node.dtype() : dtype;
  const Reg identity = code_.constant(identity_of(op, narrow), lanes);
  const Reg recent = stretched ? code_.variable(identity) : total;
  const Nodes strips = is_vector(node) ? later_strips(nest, lanes_.axis) : Nodes();
  const auto update = [&] {
    const Node& root = nest.roots[0];
    const bool masked = vectors && lanes_.mask != no_value;
    if (multiplies && root.op() == Op::MulAdd && !masked && narrow == node.dtype()) {
      const Reg left = value(root.source(0));
      const Reg right = value(root.source(1));
      code_.write(recent, code_.compute(Op::MulAdd, left, right, code_.read(recent)));
    } else {
      Reg term = code_.convert(Op::Cast, value(root), narrow);
      if (masked) term = code_.compute(Op::Where, lanes_.mask, term, identity);
      code_.write(recent, code_.compute(op, code_.read(recent), term));
    }
    for (const Node& load : strips) prefetch(load);
    if (!vectors || node != ahead_.loop) return;
    for (const Node& load :
         substitute(ahead_.loads, {{ahead_.column, vectors->position().node()}})) {
      prefetch(load);
    }
  };
  const auto carry = [&] {
    code_.write(total, code_.compute(op, code_.read(total),
                                     code_.convert(Op::Cast, code_.read(recent), dtype)));
    code_.write(recent, identity);
  };
  const auto innermost = [&] {
    if (!stretched) return vectors ? for_vectors(*vectors, nest.roots, update) : update();
    if (!vectors) return in_stretches(stretched, extent_of(stretched), nest.roots, update, carry);
    in_stretches(
        stretched, vectors->extent / lanes, nest.roots,
        [&] { with_lanes(vectors->lane, no_value, update); }, carry);
    for_tail(*vectors, [&] {
      update();
      carry();
    });
  };
  if (stretched && !vectors) nest.axes.pop_back();
  const auto unknown = [&](const Node& next) { return !known_.contains(next); };
  const bool unroll =
      !vectors && !wide && points_of(nest.axes) <= longest_narrow_sum &&
      (multiplies || instruction_count(topological_order(nest.roots, unknown)) <= small_body);
  for_axes(nest.axes, nest.roots, innermost, unroll ? window_unroll : 0);

  Reg result = code_.read(total);
  if (vectors) result = code_.add({.kind = Kind::Combine, .op = op, .dtype = dtype, .a = result});
  return code_.convert(Op::Cast, result, node.dtype());
}

void Emitter::in_stretches(const Node& axis, const Sym& end, std::span<const Node> uses,
                           const Body& body, const Body& after) {
  const auto length = static_cast<int64_t>(longest_narrow_sum);
  const Node stretch = make_axis(stretch_id, ceil_div(end, Sym(length)));
  for_axes({&stretch, 1}, uses, [&] {
    const Sym first = Sym(stretch) * length;
    for_range(axis, first, min(first + length, end), uses, body);
    after();
  });
}

void Emitter::restart(const Node& running) {
  const auto op = static_cast<Op>(running.arg(1));
  const bool wide = running.dtype() == DType::Float32 && op != Op::Max && op != Op::Min;
  const Scalar first =
      identity_of(op == Op::MulAdd ? Op::Add : op, wide ? DType::Float64 : running.dtype());
  running_total_ = code_.variable(code_.constant(first, is_vector(running) ? lanes_.count : 1));
}

Reg Emitter::emit_running(const Node& node) {
  const auto op = static_cast<Op>(node.arg(1));
  const auto operand = [&](size_t source) {
    const Reg narrow = value(node.source(source));
    return code_.convert(Op::Cast, narrow, code_[running_total_].dtype);
  };
  const Reg term = operand(0);
  const Reg addend = op == Op::MulAdd ? operand(1) : no_value;
  const Reg total = code_.compute(op, code_.read(running_total_), term, addend);
  code_.write(running_total_, total);
  return code_.convert(Op::Cast, total, node.dtype());
}

}  // namespace tg
