#include "schedule/layout_wish.h"

#include <algorithm>

#include "schedule/expression.h"

namespace tg {
namespace {

using Wishes = std::map<int, LayoutWish>;

// With fewer channels or filters than this, vectors do better along the image's rows.
constexpr double least_channels = 8;
constexpr double least_filters = 11;

void wish_for_rows(std::span<const Node> readers, std::span<const Node> along, Wishes& wishes) {
  if (along.size() != 1) return;
  for (const Node& load : loads_in(readers)) {
    const Shape index = index_of(load);
    const auto row = std::ranges::find(index, Sym(along[0]));
    if (row == index.end()) continue;
    wishes[buffer_of(load)] = {LayoutWish::Reason::Rows, static_cast<size_t>(row - index.begin())};
  }
}

void wish_for_channels(const Kernel& kernel, const Node& dot, size_t operand, Wishes& wishes) {
  const Node& image = dot.source(operand);
  if (image.op() != Op::Load || points_of(kernel.axes, ~image.axes()) < least_filters) return;
  const uint64_t summed = bits_of(axes_of(dot));
  const uint64_t positions = image.axes() & ~dot.source(1 - operand).axes();
  const Shape index = index_of(image);
  const auto slides = [&](const Sym& each) {
    return (each.axes() & summed) != 0 && (each.axes() & positions) != 0;
  };
  const auto channel = std::ranges::find_if(index, [&](const Sym& each) {
    return !slides(each) && points_of(axes_of(dot), each.axes()) >= least_channels;
  });
  if (channel == index.end() || std::ranges::none_of(index, slides)) return;
  wishes[buffer_of(image)] = {LayoutWish::Reason::Channels,
                              static_cast<size_t>(channel - index.begin())};
}

}  // namespace

Wishes layout_wishes(const Pipeline& pipeline) {
  Wishes wishes;
  for (const Stage& stage : pipeline.stages) {
    const Kernel& kernel = stage.kernel;
    if (kernel.row_axes != 0) {
      wish_for_rows(kernel.stores, select_axes(kernel.axes, ~kernel.row_axes), wishes);
    }
    for (const Node& reduction : reductions_of(kernel)) {
      if (reduction.op() == Op::Dot) {
        for (const size_t operand : {0, 1}) wish_for_channels(kernel, reduction, operand, wishes);
      } else if (kernel.row_axes != 0) {
        wish_for_rows({&reduction.source(0), 1}, axes_of(reduction), wishes);
      }
    }
  }
  return wishes;
}

}  // namespace tg
