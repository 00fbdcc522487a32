// A contraction that slides 3 by 3 taps over an image becomes five stages: the image with its
// channels innermost, the transform of each tile of it, the transform of the taps, one contraction
// over the channels for each element of a tile, and the transform back, which keeps the old
// epilogue.
#include <algorithm>
#include <cmath>
#include <optional>

#include "base/checked.h"
#include "ir/traverse.h"
#include "schedule/expression.h"
#include "schedule/passes.h"
#include "schedule/toom_cook.h"

namespace tg {
namespace {

// In the cycles of tiling.cpp. For each element of a transformed tile, which is computed, stored
// and loaded again, and for each weight, which comes from memory.
constexpr double element_cycles = 0.7;
constexpr double weight_cycles = 0.6;
// It rounds worse and compiles longer, so it must gain clearly.
constexpr double least_gain = 1.15;
constexpr double least_cycles = 1 << 18;
// A cache line between tiles, or their distance would often be a multiple of the cache's period.
constexpr int64_t tile_gap = 16;
// In nodes. The last stage has a copy of the epilogue for each output of a tile.
constexpr size_t largest_epilogue = 60;

struct Convolution {
  Node dot;
  Node image;
  Node weight;
  Nodes positions = {};  // two of the kernel's axes
  Nodes taps = {};       // and the summed axis that goes with each
  Nodes images = {};     // the other axes that only the image has
  Nodes groups = {};     // those that both have
  Nodes filters = {};    // those that only the weight has
  Nodes channels = {};   // the other summed axes
};

Shape extents_of(const Nodes& axes) {
  Shape extents;
  for (const Node& axis : axes) extents.push_back(extent_of(axis));
  return extents;
}

Nodes joined(std::initializer_list<Nodes> lists) {
  Nodes all;
  for (const Nodes& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Sym position_in(const Nodes& axes) {
  return flatten_index(Shape(axes.begin(), axes.end()), extents_of(axes));
}

bool slides(const Node& image, const Node& position, const Node& tap) {
  if (extent_of(tap) != ToomCook::taps || !extent_of(position).is_constant()) return false;
  return std::ranges::all_of(index_of(image), [&](const Sym& index) {
    return stride_along(index, position) == stride_along(index, tap);
  });
}

std::optional<Convolution> match(const Kernel& kernel, const Node& dot, size_t image) {
  Convolution found = {dot, dot.source(image), dot.source(1 - image)};
  for (const Node& load : {found.image, load_of(found.weight)}) {
    if (load.op() != Op::Load || load.source(0) != always() ||
        !std::ranges::all_of(index_of(load), is_affine)) {
      return std::nullopt;
    }
  }
  found.groups = select_axes(kernel.axes, found.image.axes() & found.weight.axes());
  found.filters = select_axes(kernel.axes, ~found.image.axes());
  found.channels.assign(axes_of(dot).begin(), axes_of(dot).end());
  for (const Node& axis : select_axes(kernel.axes, found.image.axes() & ~found.weight.axes())) {
    const auto tap = std::ranges::find_if(
        found.channels, [&](const Node& each) { return slides(found.image, axis, each); });
    if (tap == found.channels.end() || found.taps.size() == 2) {
      found.images.push_back(axis);
      continue;
    }
    found.positions.push_back(axis);
    found.taps.push_back(*tap);
    found.channels.erase(tap);
  }
  const bool fits = found.taps.size() == 2 && found.filters.size() == 1 &&
                    found.channels.size() == 1 && extent_of(found.filters[0]).is_constant() &&
                    extent_of(found.channels[0]).is_constant();
  return fits ? std::optional(found) : std::nullopt;
}

// Whether the padding reaches the middle tap, so that a corner of the result has one real product
// in nine, as the input gradient of an unpadded convolution does.
bool has_thin_corners(const Convolution& convolution, const Producers& producers) {
  NodeMap<Node> middle;
  for (const Node& axis : convolution.positions) middle[axis] = Sym(0).node();
  for (const Node& axis : convolution.taps) middle[axis] = Sym(1).node();
  const Node value = producers.expression_for(substitute(convolution.image, middle), 0);
  return value && value.op() == Op::Const;
}

// The outputs along each side of a tile; 0 where the plain contraction is best.
int choose_tile(const Convolution& convolution, const Producers& producers, const Target& target) {
  const double channels = points_of(convolution.channels);
  const double filters = points_of(convolution.filters);
  const double products_per_cycle = 2.0 * target.vector_bytes / size_of(DType::Float32);
  const auto cycles = [&](int outputs) {
    double tiles = points_of(convolution.images);
    for (const Node& axis : convolution.positions)
      tiles *= std::ceil(points_of({&axis, 1}) / outputs);
    const double each = channels * filters * (tiles / products_per_cycle + weight_cycles) +
                        (outputs > 1 ? tiles * (channels + filters) * element_cycles : 0);
    return std::pow(outputs + ToomCook::taps - 1, 2) * each;
  };
  // An output's error follows the largest of its tile, and the larger tile would swamp a thin
  // corner.
  const int best = cycles(4) < cycles(2) && !has_thin_corners(convolution, producers) ? 4 : 2;
  return cycles(1) >= least_cycles && cycles(best) * least_gain < cycles(1) ? best : 0;
}

// Applies a transform along both sides of a square, whose elements are in row-major order.
template <class Element, class Transform>
Nodes along_both(int side, const Element& element, const Transform& transform) {
  std::vector<Nodes> columns;
  for (int j = 0; j < side; ++j) {
    Nodes column;
    for (int i = 0; i < side; ++i) column.push_back(element(i, j));
    columns.push_back(transform(column));
  }
  Nodes results;
  for (size_t i = 0; i < columns[0].size(); ++i) {
    Nodes row;
    for (const Nodes& column : columns) row.push_back(column[i]);
    for (Node& value : transform(row)) results.push_back(std::move(value));
  }
  return results;
}

class Rewriter {
 public:
  Rewriter(Pipeline& pipeline, const Producers& producers, const Stage& stage, Convolution found,
           int outputs)
      : pipeline_(pipeline),
        producers_(producers),
        stage_(stage),
        c_(std::move(found)),
        method_(outputs),
        elements_(int64_t{method_.inputs()} * method_.inputs()) {
    for (const Node& axis : c_.positions)
      tiles_.push_back(make_axis(id_of(axis), ceil_div(extent_of(axis), Sym(outputs))));
    for (const Node& axis : stage.kernel.axes) spare_id_ = std::max(spare_id_, id_of(axis) + 1);
    channel_ = make_axis(spare_id_, extent_of(c_.channels[0]));
    places_ = joined({c_.images, c_.groups, tiles_});
  }

  void run() {
    const int inputs = transform_image(copy_image());
    const int weights = transform_weights();
    transform_back(multiply(inputs, weights));
  }

 private:
  int new_buffer(const Sym& size) {
    return pipeline_.add({.dtype = DType::Float32, .device = stage_.device, .shape = {size}});
  }

  // Kernels have no loop of one step.
  void add_stage(Nodes axes, Nodes stores, bool prepares = false) {
    NodeMap<Node> fixed;
    for (const Node& axis : axes) {
      if (extent_of(axis) == 1) fixed[axis] = Sym(0).node();
    }
    std::erase_if(axes, [&](const Node& axis) { return fixed.contains(axis); });
    pipeline_.stages.push_back(
        {.kernel = {.axes = std::move(axes), .stores = substitute(stores, fixed), .tile = {}},
         .device = stage_.device,
         .apart = true,
         .prepares = prepares});
  }

  Node unstored(const Node& load) const {
    const Node expression = producers_.expression_for(load, 0);
    return expression ? expression : load;
  }

  // The axes of the image's copy, which holds whole tiles.
  Nodes padded_axes() const {
    Nodes sides;
    for (const Node& tile : tiles_) {
      sides.push_back(
          make_axis(id_of(tile), extent_of(tile) * method_.outputs() + (ToomCook::taps - 1)));
    }
    return joined({c_.images, c_.groups, sides, {channel_}});
  }

  // Where the tiles overhang it, the copy repeats its edge. That reaches no output that is kept.
  int copy_image() {
    const Nodes axes = padded_axes();
    NodeMap<Node> position = {{c_.channels[0], channel_}};
    for (size_t i = 0; i < 2; ++i) {
      const Sym last = extent_of(c_.positions[i]) + (ToomCook::taps - 2);
      position[c_.positions[i]] = min(Sym(axes[axes.size() - 3 + i]), last).node();
      position[c_.taps[i]] = Sym(0).node();
    }
    const int buffer = new_buffer(numel(extents_of(axes)));
    add_stage(axes,
              {make_store(buffer, unstored(substitute(c_.image, position)), {position_in(axes)})});
    return buffer;
  }

  // For transformed tiles, whose elements each have a value for every step of `inner`.
  Sym tile_size(const Node& inner) const { return extent_of(inner) * elements_ + tile_gap; }
  int new_tiles(const Node& inner) {
    return new_buffer(numel(extents_of(places_)) * tile_size(inner));
  }
  Shape in_tile(const Sym& element, const Node& inner) const {
    return {position_in(places_) * tile_size(inner) + element * extent_of(inner) + Sym(inner)};
  }

  int transform_image(int image) {
    const Nodes axes = joined({places_, {channel_}});
    const auto element = [&](int i, int j) {
      Shape index(axes.begin(), axes.end());
      index[index.size() - 3] = Sym(tiles_[0]) * method_.outputs() + i;
      index[index.size() - 2] = Sym(tiles_[1]) * method_.outputs() + j;
      return make_load(image, DType::Float32, {flatten_index(index, extents_of(padded_axes()))});
    };
    const int buffer = new_tiles(channel_);
    Nodes stores;
    for (const Node& value : along_both(method_.inputs(), element, [&](const Nodes& values) {
           return method_.of_inputs(values);
         })) {
      stores.push_back(make_store(buffer, value, in_tile(std::ssize(stores), channel_)));
    }
    add_stage(axes, std::move(stores));
    return buffer;
  }

  Sym weights_size() const {
    return numel(extents_of(joined({c_.groups, c_.channels, c_.filters}))) + tile_gap;
  }
  Shape in_weights(const Sym& element, const Node& channel) const {
    return {element * weights_size() + position_in(joined({c_.groups, {channel}, c_.filters}))};
  }

  int transform_weights() {
    const auto element = [&](int i, int j) {
      return substitute(
          c_.weight,
          {{c_.channels[0], channel_}, {c_.taps[0], Sym(i).node()}, {c_.taps[1], Sym(j).node()}});
    };
    const int buffer = new_buffer(weights_size() * elements_);
    Nodes stores;
    for (const Node& value : along_both(ToomCook::taps, element, [&](const Nodes& values) {
           return method_.of_taps(values);
         })) {
      stores.push_back(make_store(buffer, value, in_weights(std::ssize(stores), channel_)));
    }
    add_stage(joined({c_.groups, {channel_}, c_.filters}), std::move(stores), true);
    return buffer;
  }

  int multiply(int inputs, int weights) {
    const Node element = make_axis(spare_id_, elements_);
    const Node& channel = c_.channels[0];
    const Node sum = make_dot(make_load(inputs, DType::Float32, in_tile(Sym(element), channel)),
                              make_load(weights, DType::Float32, in_weights(Sym(element), channel)),
                              c_.channels);
    const int buffer = new_tiles(c_.filters[0]);
    add_stage(joined({places_, {element}, c_.filters}),
              {make_store(buffer, sum, in_tile(Sym(element), c_.filters[0]))});
    return buffer;
  }

  // Along one side of the tile at `tile`, output i. One past the image's edge stands for the last
  // that is inside, and stores that a second time.
  template <class Output>
  Node kept_output(size_t side, int i, const Output& output) const {
    const int64_t size = extent_of(c_.positions[side]).constant();
    const auto last = static_cast<int>((size - 1) % method_.outputs());
    if (i <= last) return output(i);
    return compute(Op::Where, {inside(Sym(tiles_[side]) * method_.outputs() + i, size), output(i),
                               output(last)});
  }

  void transform_back(int products) {
    for (const Node& store : stage_.kernel.stores) {
      BufferPlan& buffer = pipeline_.buffers[buffer_of(store)];
      if (buffer.shape.size() > 1)
        settle(buffer, store, joined({c_.images, c_.positions, c_.groups, c_.filters}));
    }
    const auto element = [&](int i, int j) {
      return make_load(products, DType::Float32,
                       in_tile(int64_t{i} * method_.inputs() + j, c_.filters[0]));
    };
    const Nodes sums = along_both(method_.inputs(), element,
                                  [&](const Nodes& values) { return method_.of_products(values); });
    const int side = method_.outputs();
    Nodes stores;
    for (int place = 0; place < side * side; ++place) {
      const int offsets[] = {place / side, place % side};
      NodeMap<Node> position;
      for (size_t i = 0; i < 2; ++i) {
        position[c_.positions[i]] =
            min(Sym(tiles_[i]) * side + offsets[i], extent_of(c_.positions[i]) - 1).node();
      }
      position[c_.dot] = kept_output(0, offsets[0], [&](int i) {
        return kept_output(1, offsets[1], [&](int j) { return sums[i * side + j]; });
      });
      for (Node& store : substitute(stage_.kernel.stores, position))
        stores.push_back(std::move(store));
    }
    add_stage(joined({places_, c_.filters}), std::move(stores));
  }

  Pipeline& pipeline_;
  const Producers& producers_;
  const Stage& stage_;
  Convolution c_;
  ToomCook method_;
  int64_t elements_;  // of a transformed tile
  int spare_id_ = 0;
  Node channel_;  // as an axis of a kernel
  Nodes tiles_;
  Nodes places_;  // the axes that tell one tile from another
};

std::optional<Convolution> convolution_in(const Kernel& kernel) {
  const Nodes reductions = reductions_of(kernel);
  if (reductions.size() != 1 || reductions[0].op() != Op::Dot ||
      reductions[0].dtype() != DType::Float32 ||
      topological_order(kernel.stores, std::not_fn(is_reduction)).size() > largest_epilogue) {
    return std::nullopt;
  }
  const std::optional<Convolution> found = match(kernel, reductions[0], 0);
  return found ? found : match(kernel, reductions[0], 1);
}

}  // namespace

void use_winograd(Pipeline& pipeline, const Target& target) {
  Producers producers(pipeline);
  for (Stage& stage : std::exchange(pipeline.stages, {})) {
    const std::optional<Convolution> found =
        pipeline.gpu_of(stage) == nullptr ? convolution_in(stage.kernel) : std::nullopt;
    if (const int outputs = found ? choose_tile(*found, producers, target) : 0;
        found && outputs > 0) {
      Rewriter(pipeline, producers, stage, *found, outputs).run();
    } else {
      producers.add(stage);
      pipeline.stages.push_back(std::move(stage));
    }
  }
  remove_dead_stores(pipeline);
}

}  // namespace tg
