#include "codegen/gpu/team.h"

#include <algorithm>

#include "codegen/vector_math.h"
#include "schedule/expression.h"

namespace tg::gpu {
namespace {

// Leaves half of the 1e-6 that a sum may be out by to the steps that combine the threads' totals.
constexpr double longest_plain_sum = 8;
// How many values a thread reads from shared memory between two barriers.
constexpr int64_t widest_round = 16;
// Unrolling puts several loads in flight, and turns a window's divisions into constants.
constexpr int64_t usual_unroll = 4;
constexpr int64_t widest_window = 25;
constexpr size_t most_unrolled_instructions = 1000;

int64_t unroll_for(const Sym& times, std::span<const Node> uses) {
  const int64_t wanted =
      times.is_constant() && times.constant() <= widest_window ? times.constant() : usual_unroll;
  const auto size = wanted * instruction_count(topological_order(uses, std::not_fn(is_reduction)));
  return size <= most_unrolled_instructions ? wanted : 0;
}

}  // namespace

Total::Total(Builder& code, Op op, DType dtype, double terms)
    : op_(op), value_(Number(code, code.constant(identity_of(op, dtype)))) {
  if (op == Op::Add && dtype == DType::Float32 && terms > longest_plain_sum) excess_.emplace(get());
}

void Total::add(const Number& term) {
  if (!excess_) return value_.set(apply(op_, get(), term));
  const Number before = get();
  const Number corrected = term - excess_->get();
  const Number after = before + corrected;
  const Number excess = (after - before) - corrected;
  // Beside an infinity the excess is no number, and must not spoil the sum.
  excess_->set(select(equal(excess * 0, 0), excess, 0));
  value_.set(after);
}

void Total::set_mul_add(const Number& a, const Number& b, const Number& c) {
  value_.set(mul_add(a, b, c));
}

Team::Team(Group& group, Teams teams)
    : group_(group), teams_(teams), member_(remainder_of(group.thread() / spacing(), teams.size)) {}

Grid Team::at_row(std::span<const Node> rows, const std::function<void(const Number&)>& body) {
  const Sym count = count_of(rows);
  const int64_t step = teams_.per_group;
  const Number row =
      group_.number() * step +
      (teams_.adjacent ? group_.thread() / size() : remainder_of(group_.thread(), step));
  group_.at_point(rows, group_.clamp(row, count, step),
                  [&] { body(group_.is_before(row, count, step)); });
  return {ceil_div(count, Sym(step)), teams_.threads()};
}

void Team::share(std::span<const Node> axes, std::span<const Node> uses, const Group::Body& body) {
  const Sym count = count_of(axes);
  const Number times = count % size() == 0
                           ? group_.value(count / size())
                           : (group_.value(count) + (size() - 1 - member_)) / size();
  group_.repeat(
      times, uses,
      [&](const Number& turn) { group_.at_point(axes, turn * size() + member_, body); },
      unroll_for(ceil_div(count, Sym(size())), uses));
}

void Team::publish(const Number& value) {
  group_.need_shared(value.dtype(), teams_.threads());
  group_.write_shared(group_.thread(), value);
  group_.barrier();
}

Number Team::combine(Op op, Number value) {
  const int64_t end = spacing() * size();
  int64_t distance = spacing();
  for (; group_.gpu().dialect == Dialect::Cuda && distance < std::min(end, warp_threads);
       distance *= 2) {
    const Reg other = group_.code().add(
        {.kind = Kind::Exchange, .dtype = value.dtype(), .a = value.reg(), .imm = distance});
    value = apply(op, value, {group_.code(), other});
  }
  while (distance < end) {
    const int64_t count = std::min(end / distance, widest_round);
    publish(value);
    const Number first = group_.thread() - (group_.thread() & ((count - 1) * distance));
    std::vector<Number> values;
    for (int64_t i = 0; i < count; ++i) {
      values.push_back(group_.read_shared(value.dtype(), first + i * distance));
    }
    for (size_t i = 0; i + 1 < values.size(); i += 2) {
      values.push_back(apply(op, values[i], values[i + 1]));
    }
    value = values.back();
    group_.barrier();
    distance *= count;
  }
  return value;
}

void Team::add_earlier(Total& total, const Number& value) {
  publish(value);
  const Number first = group_.thread() - member_ * spacing();
  group_.repeat(member_, {}, [&](const Number& other) {
    total.add(group_.read_shared(value.dtype(), first + other * spacing()));
  });
}

}  // namespace tg::gpu
