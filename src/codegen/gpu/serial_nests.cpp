// Scans and scatters, whose results depend on an order along one axis.
#include <algorithm>
#include <bit>
#include <cmath>

#include "codegen/gpu/team.h"
#include "schedule/expression.h"

namespace tg::gpu {
namespace {

// A shorter row is not worth reading twice.
constexpr double shortest_shared_scan = 64;
// Every owner reads every index, and past this many that takes longer than its own updates.
constexpr double most_owners = 64;
constexpr double least_updates_each = 8;
// 2^32 over the golden ratio. The top bits of a product with it spread any stride evenly.
constexpr int64_t scrambler = 0x9e3779b1;

// Which of the threads that share a row writes to this address.
Number owner_of(Group& group, const Sym& address, uint64_t serial_axes, int64_t owners) {
  // Without the terms that a row fixes, so that neighbouring rows branch alike.
  std::vector<Sym::Term> terms = address.terms();
  std::erase_if(terms,
                [&](const Sym::Term& term) { return (term.atom.axes() & serial_axes) == 0; });
  const Number place = cast(group.value(Sym(std::move(terms), 0)), DType::UInt32);
  const int bits = std::countr_zero(static_cast<uint64_t>(owners));
  return cast((place * scrambler) >> (32 - bits), DType::Int64);
}

}  // namespace

Grid scanning_nest(Group& group, const Nest& nest) {
  const Node& running = nest.roots[0].source(0);
  const auto op = static_cast<Op>(running.arg(1));
  const Nodes rows = select_axes(nest.axes, ~nest.serial_axes);
  const Nodes along = select_axes(nest.axes, nest.serial_axes);
  const bool extreme = op == Op::Max || op == Op::Min;
  const bool wide = running.dtype() == DType::Float32 && !extreme && group.gpu().has_float64;
  const DType dtype = wide ? DType::Float64 : running.dtype();
  const auto operand = [&](size_t source) {
    return cast(group.value(running.source(source)), dtype);
  };

  // A stretch's own product may overflow where the running one is 0.
  const double length = points_of(along);
  const bool shared =
      length >= shortest_shared_scan && op != Op::MulAdd && !(op == Op::Mul && is_float(dtype));
  const bool adjacent = lies_along(leading_address(nest.roots, nest.axes), along, rows);
  Team team(group, form_teams(points_of(rows), shared ? std::sqrt(length) : 1, adjacent,
                              group.gpu(), group.most_threads()));
  return team.at_row(rows, [&](const Number& is_real) {
    const Sym count = count_of(along);
    const Number stretch = group.value(ceil_div(count, Sym(team.size())));
    const Number first = team.member() * stretch;
    const auto for_stretch = [&](const Group::Body& body) {
      group.repeat(apply(Op::Min, stretch, group.value(count) - first), {},
                   [&](const Number& i) { group.at_point(along, first + i, body); });
    };
    Total total(group.code(), op == Op::MulAdd ? Op::Add : op, dtype, length);
    if (team.size() > 1) {
      Total own(group.code(), op, dtype, length);
      for_stretch([&] { own.add(operand(0)); });
      team.add_earlier(total, own.get());
    }
    for_stretch([&] {
      const Number term = operand(0);
      if (op == Op::MulAdd) {
        const Number addend = operand(1);
        total.set_mul_add(total.get(), term, addend);
      } else {
        total.add(term);
      }
      group.emitter().define(running, cast(total.get(), running.dtype()).reg());
      group.store(nest.roots, is_real);
    });
  });
}

Grid scattering_nest(Group& group, const Nest& nest) {
  const Nodes rows = select_axes(nest.axes, ~nest.serial_axes);
  const Nodes along = select_axes(nest.axes, nest.serial_axes);
  const double wanted = std::min({most_owners, points_of(along) / least_updates_each,
                                  threads_to_fill(group.gpu()) / points_of(rows)});
  const int64_t owners = power_of_two_in(wanted);
  const Node owner = make_axis(task_id, owners);
  Nodes axes = {owner};
  axes.insert(axes.end(), rows.begin(), rows.end());

  Team team(group, form_teams(points_of(axes), 1, true, group.gpu(), group.most_threads()));
  const auto update = [&] { group.emitter().store(nest.roots); };
  return team.at_row(axes, [&](const Number& is_real) {
    group.when(is_real, [&] {
      team.share(along, {}, [&] {
        if (owners == 1) return update();
        const Number chosen = owner_of(group, address_of(nest.roots[0]), nest.serial_axes, owners);
        group.when(equal(chosen, group.value(owner)), update);
      });
    });
  });
}

}  // namespace tg::gpu
