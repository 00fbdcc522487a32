// The threads that share a row, and the totals that they keep.
#pragma once

#include <optional>

#include "codegen/gpu/nests.h"
#include "schedule/gpu_plan.h"

namespace tg::gpu {

// One thread's running result.
class Total {
 public:
  // A long float32 sum carries its rounding error along, so it needs no float64.
  Total(Builder& code, Op op, DType dtype, double terms);
  void add(const Number& term);
  // total = a * b + c, where one of them is get().
  void set_mul_add(const Number& a, const Number& b, const Number& c);
  Number get() const { return value_.get(); }

 private:
  Op op_;
  math::Variable value_;
  std::optional<math::Variable> excess_;
};

class Team {
 public:
  Team(Group& group, Teams teams);
  int64_t size() const { return teams_.size; }
  // This thread's place in its team.
  const Number& member() const { return member_; }

  // Runs `body` at the team's row. Its argument is false where the row is only a repeat.
  Grid at_row(std::span<const Node> rows, const std::function<void(const Number&)>& body);
  // Runs `body` at this thread's share of the points, which the members take in turn.
  void share(std::span<const Node> axes, std::span<const Node> uses, const Group::Body& body);

  // Every member gets the reduction of all members' values, in an order that never changes.
  Number combine(Op op, Number value);
  // Adds the values of the members before this one.
  void add_earlier(Total& total, const Number& value);

 private:
  // How far apart two members are among the group's threads.
  int64_t spacing() const { return teams_.adjacent ? 1 : teams_.per_group; }
  void publish(const Number& value);

  Group& group_;
  Teams teams_;
  Number member_;
};

}  // namespace tg::gpu
