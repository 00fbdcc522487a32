#include "codegen/vectorize.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "codegen/vector_math.h"
#include "ir/traverse.h"
#include "schedule/expression.h"

namespace tg {
namespace {

// In units of one scalar or vector operation.
constexpr double access_cost = 2;
constexpr double shuffled_load_cost = 4;
constexpr double scattered_lane_cost = 2.5;
constexpr double combine_cost = 12;
// Past this many operations a body has independent work enough in one register's width.
constexpr size_t small_body = 48;

int native_lanes(const Target& target) { return target.vector_bytes / size_of(DType::Float32); }

bool is_access(const Node& node) { return node.op() == Op::Load || node.op() == Op::Store; }

bool is_scattered(const Node& access, const Node& axis) {
  const std::optional<Sym> stride = stride_along(address_of(access), axis);
  return stride != Sym(1) && stride != Sym(0) && !has_near_stride(access, axis);
}

// The operations on values: not what is inside addresses, nor inside reductions.
Nodes operations_in(const Nodes& roots) {
  Nodes values;
  Nodes stores;
  for (const Node& root : roots) {
    values.push_back(root.op() == Op::Store ? root.source(0) : root);
    if (root.op() == Op::Store) stores.push_back(root);
  }
  values = topological_order(values, [](const Node& node) {
    return is_elementwise(node.op()) || node.op() == Op::Running;
  });
  std::erase_if(values, [](const Node& node) { return node.sources().empty(); });
  values.insert(values.end(), stores.begin(), stores.end());
  return values;
}

struct Choice {
  Node axis;
  double cost = 0;
};

Choice best_for_reduction(const Nest& nest, const Nodes& outer, int lanes);

// The cost of running `roots` over `axes` with vectors along `vector`, which may be null. What does
// not depend on `own`, if that is given, has been computed outside.
double cost_of(const Nodes& roots, const Nodes& axes, uint64_t own, const Node& vector, int lanes) {
  const double extent = vector ? points_of(std::span(&vector, 1)) : 1;
  double total = 0;
  for (const Node& node : operations_in(roots)) {
    if ((node.axes() & own) == 0 && own != all_axes) continue;
    const bool is_vector = vector && (node.axes() & bit_of(vector)) != 0;
    if (is_reduction(node)) {
      const Nest inner = {{axes_of(node).begin(), axes_of(node).end()}, {node.source(0)}};
      Nodes outer = select_axes(axes, node.axes());
      if (is_vector) {
        outer.insert(outer.end(), inner.axes.begin(), inner.axes.end());
        total += cost_of(inner.roots, outer, bits_of(inner.axes), vector, lanes);
      } else {
        total += best_for_reduction(inner, outer, lanes).cost;
      }
      continue;
    }
    double each =
        is_access(node) ? access_cost : static_cast<double>(instruction_count({&node, 1}));
    if (is_vector) {
      if (has_near_stride(node, vector)) each = shuffled_load_cost;
      if (is_access(node) && is_scattered(node, vector)) each = scattered_lane_cost * lanes;
      each *= std::ceil(extent / lanes) / extent;
    }
    total += each * points_of(axes, node.axes());
  }
  return total;
}

// Later axes win ties, since they are the inner ones in memory.
template <class Cost>
Choice cheapest(const Nest& nest, const Cost& cost) {
  Choice best = {{}, cost(Node())};
  for (auto axis = nest.axes.rbegin(); axis != nest.axes.rend(); ++axis) {
    const auto sized_by_it = [&](const Node& node) {
      return node.op() == Op::Axis && (node.source(0).axes() & bit_of(*axis)) != 0;
    };
    if ((nest.serial_axes & bit_of(*axis)) != 0 || extent_of(*axis).max() < 2 ||
        std::ranges::any_of(topological_order(nest.roots), sized_by_it)) {
      continue;
    }
    if (const double price = cost(*axis); price < best.cost) best = {*axis, price};
  }
  return best;
}

Choice best_for_reduction(const Nest& nest, const Nodes& outer, int lanes) {
  Nodes axes = outer;
  axes.insert(axes.end(), nest.axes.begin(), nest.axes.end());
  return cheapest(nest, [&](const Node& axis) {
    const double terms = points_of(axes);
    const double updates = axis ? terms / lanes + points_of(outer) * combine_cost : terms;
    return updates + cost_of(nest.roots, axes, bits_of(nest.axes), axis, lanes);
  });
}

}  // namespace

Node choose_vector(const Nest& nest, const Target& target) {
  return cheapest(nest,
                  [&](const Node& axis) {
                    return cost_of(nest.roots, nest.axes, all_axes, axis, native_lanes(target));
                  })
      .axis;
}

Node choose_reduce_vector(const Nest& nest, const Target& target) {
  return best_for_reduction(nest, {}, native_lanes(target)).axis;
}

int choose_lanes(const Nest& nest, const Node& axis, bool reduces, const CodegenOptions& options) {
  const auto varies = [&](const Node& node) { return (node.axes() & bit_of(axis)) != 0; };
  size_t operations = 0;
  bool scattered = false;
  bool stores_reductions = false;
  bool multiplies = false;    // so that each step waits for the one before
  bool has_function = false;  // whose chain of dependent steps is long
  for (const Node& node : topological_order(nest.roots, varies)) {
    if (!varies(node)) continue;
    operations += instruction_count({&node, 1});
    stores_reductions |= is_reduction(node);
    multiplies |= node.op() == Op::Loop && is_product_loop(node);
    has_function |= is_math_function(node.op());
    scattered |= is_access(node) && is_scattered(node, axis);
  }
  reduces |= stores_reductions;
  const int native = native_lanes(options.target);
  int registers = (reduces ? 2 : 1) * (operations <= small_body / 2 ? 2 : 1);
  if (has_function && operations <= 2 * small_body) registers = stores_reductions ? 2 : 4;
  if (multiplies) registers = 4;
  if (scattered) registers = 1;
  int64_t lanes =
      std::max<int64_t>(2, options.tuning.apply(Knob::Lanes, int64_t{native} * registers));
  // A masked tail is slow, so a wide vector must fit the loop or be small beside it.
  const Sym extent = extent_of(axis);
  constexpr int64_t long_loop = 16;
  // Unless it only stores the results of long reductions, where what counts is the idle lanes.
  const auto wastes = [&] {
    if (stores_reductions && extent.is_constant()) {
      return round_up(extent.max(), lanes) > extent.max() * 6 / 5;
    }
    return extent % lanes != 0 && extent.max() < long_loop * lanes;
  };
  while (lanes > native && wastes()) lanes /= 2;
  while (lanes > 2 && lanes / 2 >= extent.max()) lanes /= 2;
  return static_cast<int>(lanes);
}

}  // namespace tg
