// The nest of kernels that reduce rows, without tiles.
#include <algorithm>

#include "codegen/gpu/team.h"
#include "schedule/expression.h"

namespace tg::gpu {
namespace {

// Emits one thread's share of a Loop or a Dot, and then the team's result.
Number reduce(Group& group, Team& team, const Node& reduction) {
  const std::span axes = axes_of(reduction);
  const bool dot = reduction.op() == Op::Dot;
  Nest nest = {{axes.begin(), axes.end()}, {reduction.source(0)}};
  if (dot) nest.roots.push_back(reduction.source(1));
  sort_by_stride(nest.axes, leading_address(nest.roots, nest.axes));
  tidy_axes(nest, first_reduce_id);

  const Op op = operation_of(reduction);
  const double terms = points_of(nest.axes) / static_cast<double>(team.size());
  Total total(group.code(), op, reduction.dtype(), dot ? 0 : terms);
  team.share(nest.axes, nest.roots, [&] {
    const Number term = group.value(nest.roots[0]);
    if (!dot) return total.add(term);
    const Number factor = group.value(nest.roots[1]);
    total.set_mul_add(term, factor, total.get());
  });
  return team.combine(op, total.get());
}

}  // namespace

Grid reducing_nest(Group& group, Nest nest) {
  tidy_axes(nest, 0);
  const Kernel kernel = {
      .axes = nest.axes, .stores = nest.roots, .row_axes = nest.row_axes, .tile = {}};
  const uint64_t row_bits = rows_of(kernel);
  const Nodes rows = select_axes(nest.axes, row_bits);
  const Nodes columns = select_axes(nest.axes, ~row_bits);
  Team team(group, choose_teams(kernel, group.gpu(), group.most_threads(),
                                group.tuning().apply(Knob::TaskSize, terms_per_thread)));
  Team alone(group, {});
  const auto define_reductions = [&](Team& by, bool whole_rows) {
    for (const Node& reduction : reductions_of(kernel)) {
      if (((reduction.axes() & ~row_bits) == 0) != whole_rows) continue;
      group.emitter().define(reduction, reduce(group, by, reduction).reg());
    }
  };
  return team.at_row(rows, [&](const Number& is_real) {
    define_reductions(team, true);
    team.share(columns, nest.roots, [&] {
      define_reductions(alone, false);
      group.store(nest.roots, is_real);
    });
  });
}

}  // namespace tg::gpu
