// Layouts flow forward. A contraction puts its vector axis innermost, and any other stage follows
// its largest input, so channels stay innermost along a chain of convolutions and poolings.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "ir/traverse.h"
#include "schedule/expression.h"
#include "schedule/layout_wish.h"
#include "schedule/operand_copies.h"
#include "schedule/passes.h"
#include "schedule/tiling.h"

namespace tg {
namespace {

// Whether the value is only a load along the axis, with any padding on other axes.
bool loads_along(const Node& value, const Node& axis) {
  return value && value.op() == Op::Load && (value.source(0).axes() & bit_of(axis)) == 0 &&
         stride_along(address_of(value), axis) == Sym(1);
}

class LayoutChooser {
 public:
  LayoutChooser(Pipeline& pipeline, const Target& target, bool vectorize)
      : pipeline_(pipeline),
        target_(target),
        vectorize_(vectorize),
        producers_(pipeline),
        copies_(pipeline),
        wishes_(layout_wishes(pipeline)) {}

  void run() {
    for (BufferPlan& buffer : pipeline_.buffers) {
      if (buffer.shape.size() <= 1) buffer.strides = row_major_strides(buffer.shape);
    }
    for (Stage& stage : std::exchange(pipeline_.stages, {})) place(std::move(stage));
    remove_dead_stores(pipeline_);
  }

 private:
  BufferPlan& plan_of(const Node& access) const { return pipeline_.buffers[buffer_of(access)]; }

  bool is_steady(const Node& operand) const {
    return load_of(operand).op() == Op::Load && plan_of(load_of(operand)).steady;
  }

  Sym address(const Node& access) const {
    const Shape& strides = pipeline_.buffers[buffer_of(access)].strides;
    Sym sum = 0;
    for (size_t i = 0; i < strides.size(); ++i) sum = sum + Sym(access.source(i + 1)) * strides[i];
    return sum;
  }

  Nodes with_addresses(const Nodes& roots) const {
    return transform(roots, [&](const Node& node) {
      if (node.op() != Op::Load) return node;
      return make_load(buffer_of(node), node.dtype(), {address(node)}, node.source(0));
    });
  }

  void place(Stage stage) {
    Kernel& kernel = stage.kernel;
    const bool steady = std::ranges::all_of(
        reads_of(stage), [&](int buffer) { return pipeline_.buffers[buffer].steady; });
    for (const Node& store : kernel.stores)
      plan_of(store).steady = steady && plan_of(store).role == Role::Temporary;
    const Nodes logical = reductions_of(kernel);
    const auto dot = std::ranges::find(logical, Op::Dot, &Node::op);
    kernel.stores = with_addresses(kernel.stores);
    if (dot != logical.end() && pipeline_.gpu_of(stage) == nullptr) tile(stage, *dot);
    if (!kernel.tile) follow_largest_input(kernel);
    if (logical.empty() && pipeline_.gpu_of(stage) == nullptr) {
      producers_.add(stage);
      if (const Node channel = wished_axis(kernel.stores[0], LayoutWish::Reason::Channels)) {
        if (std::erase(kernel.axes, channel) != 0) kernel.axes.push_back(channel);
      }
    }
    for (Node& store : kernel.stores) {
      if (!is_settled(plan_of(store))) settle(plan_of(store), store, kernel.axes);
      store = with_sources(store, {store.source(0), address(store).node()});
    }
    pipeline_.stages.push_back(std::move(stage));
  }

  // The axis that the buffer's readers would like innermost for this reason, if there is one.
  Node wished_axis(const Node& store, LayoutWish::Reason reason) const {
    const auto wish = wishes_.find(buffer_of(store));
    if (wish == wishes_.end() || wish->second.reason != reason || is_settled(plan_of(store)))
      return {};
    const Node& position = store.source(wish->second.place + 1);
    return position.op() == Op::Axis ? position : Node();
  }

  void follow_largest_input(Kernel& kernel) const {
    const uint64_t every_axis = bits_of(kernel.axes);
    double largest = 0;
    Sym leader;
    for (const Node& load : loads_in(kernel.stores)) {
      const BufferPlan& buffer = pipeline_.buffers[buffer_of(load)];
      const double bytes = elements_of(buffer.shape) * size_of(buffer.dtype);
      if ((address_of(load).axes() & every_axis) != every_axis || bytes <= largest) continue;
      largest = bytes;
      leader = address_of(load);
    }
    sort_by_stride(kernel.axes, leader);
  }

  void tile(Stage& stage, const Node& logical) {
    Kernel& kernel = stage.kernel;
    const Node dot = with_addresses({logical})[0];
    Shape fixed;
    for (const Node& store : kernel.stores) {
      if (is_settled(plan_of(store))) {
        fixed.push_back(address(store));
      } else if (const Node row = wished_axis(store, LayoutWish::Reason::Rows)) {
        // As good as settled: a step along any other axis is longer.
        const Shape index = index_of(store);
        fixed.push_back(std::accumulate(index.begin(), index.end(), Sym(0)) * 2 - Sym(row));
      }
    }
    for (const Node& load : loads_in(kernel.stores)) {
      if (load != load_of(dot.source(0)) && load != load_of(dot.source(1)))
        fixed.push_back(address_of(load));
    }
    const std::optional<Tiling> tiling =
        vectorize_ ? choose_tiling(dot, kernel.axes, fixed,
                                   {is_steady(dot.source(0)), is_steady(dot.source(1))}, target_)
                   : std::nullopt;
    Nodes summed(axes_of(dot).begin(), axes_of(dot).end());
    if (!tiling || !tiling->tile) {
      Nodes operands = {dot.source(0), dot.source(1)};
      if (tiling) operands = along_both(stage, *tiling, dot, logical);
      kernel.stores =
          substitute(kernel.stores, {{dot, make_product_loop(operands[0], operands[1], summed)}});
      return;
    }
    Node broadcast = dot.source(1 - tiling->vector_operand);
    Node vectors = dot.source(tiling->vector_operand);
    std::erase(kernel.axes, tiling->vector_axis);
    // Where the lanes are stored apart, the rows must at least fill the gaps between them.
    const Node& result = kernel.stores[0];
    const bool scatters_lanes =
        is_settled(plan_of(result)) && rough_stride(address(result), tiling->vector_axis) > 1;
    sort_by_stride(kernel.axes, scatters_lanes ? address(result) : address_of(load_of(broadcast)));
    sort_by_stride(summed, address_of(load_of(broadcast)));
    if (broadcast.op() == Op::Cast ||
        is_worth_turning(broadcast, kernel.axes, summed, tiling->vector_axis))
      broadcast = copies_.row_major(stage, {kernel.axes, summed}, broadcast);
    if (tiling->panel_width > 0) {
      const Node load = load_of(vectors);
      const double points = points_of(kernel.axes, load.axes()) * points_of(summed, load.axes()) *
                            points_of({&tiling->vector_axis, 1});
      const Node unstored =
          producers_.expression_for(load_of(logical.source(tiling->vector_operand)), points);
      const Node packed =
          copies_.in_panels(stage, *tiling, summed, load, unstored ? unstored : load);
      vectors = substitute(vectors, {{load, packed}});
    }
    kernel.axes.push_back(tiling->vector_axis);
    kernel.tile = tiling->tile;
    kernel.stores = substitute(kernel.stores, {{dot, make_dot(broadcast, vectors, summed)}});
  }

  // Whether each step of the sum would read a new cache line of what is broadcast, as in a weight's
  // gradient, and so many columns would wait for it that a transposed copy pays.
  bool is_worth_turning(const Node& broadcast, const Nodes& axes, const Nodes& summed,
                        const Node& column) const {
    constexpr double far_apart = 64;
    constexpr double many_elements = 1 << 14;
    const double stride = rough_stride(address_of(broadcast), summed.back());
    // Lines that are a multiple of this apart fall in few of the cache's sets.
    constexpr double clashing = 128;
    const double many_columns = std::fmod(stride, clashing) == 0 ? 48 : 200;
    const double elements = points_of(axes, broadcast.axes()) * points_of(summed);
    return stride >= far_apart && points_of({&column, 1}) >= many_columns &&
           elements >= many_elements && elements <= elements_of(plan_of(broadcast).shape);
  }

  // The operands of a Dot whose vectors lie along an axis that both have.
  Nodes along_both(const Stage& user, const Tiling& tiling, const Node& dot, const Node& logical) {
    const Node& axis = tiling.vector_axis;
    Node smaller = dot.source(tiling.vector_operand);
    if (stride_along(address_of(load_of(smaller)), axis) != Sym(1)) {
      const Nodes others = select_axes(user.kernel.axes, ~bit_of(axis));
      smaller = copies_.row_major(
          user, {others, {axes_of(dot).begin(), axes_of(dot).end()}, {axis}}, smaller);
    }
    // With few taps, testing for the padding costs less than a padded copy.
    constexpr double few_taps = 9;
    const Node& larger = logical.source(1 - tiling.vector_operand);
    const Node unstored = larger.op() == Op::Load && points_of(axes_of(dot)) <= few_taps
                              ? producers_.expression_for(larger, 0)
                              : Node();
    return {loads_along(unstored, axis) ? unstored : dot.source(1 - tiling.vector_operand),
            smaller};
  }

  Pipeline& pipeline_;
  const Target& target_;
  bool vectorize_;
  Producers producers_;
  OperandCopies copies_;
  std::map<int, LayoutWish> wishes_;
};

}  // namespace

void choose_layouts(Pipeline& pipeline, const Target& target, bool vectorize) {
  LayoutChooser(pipeline, target, vectorize).run();
}

}  // namespace tg
