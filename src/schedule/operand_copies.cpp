#include "schedule/operand_copies.h"

#include <algorithm>

#include "ir/traverse.h"
#include "schedule/expression.h"

namespace tg {

Node OperandCopies::row_major(const Stage& user, std::initializer_list<Nodes> order,
                              const Node& operand) {
  Nodes read;
  for (const Nodes& part : order) {
    std::ranges::copy(select_axes(part, operand.axes()), std::back_inserter(read));
  }
  Nodes axes;
  Shape shape;
  NodeMap<Node> renamed;
  for (const Node& axis : read) {
    shape.push_back(extent_of(axis));
    axes.push_back(make_axis(static_cast<int>(axes.size()), shape.back()));
    renamed[axis] = axes.back();
  }
  const Sym written = flatten_index({axes.begin(), axes.end()}, shape);
  const int buffer = prepare(user, std::move(axes), substitute(operand, renamed), written, shape);
  return make_load(buffer, operand.dtype(), {flatten_index({read.begin(), read.end()}, shape)});
}

Node OperandCopies::in_panels(const Stage& user, const Tiling& tiling, const Nodes& summed,
                              const Node& load, const Node& value) {
  const int64_t width = tiling.panel_width;
  const Sym columns = extent_of(tiling.vector_axis);
  const Sym column(tiling.vector_axis);
  Nodes axes;
  NodeMap<Node> renamed;
  Shape shape;
  Shape written;
  Shape read;
  const auto add = [&](const Sym& size, const Sym& extent, const Sym& reader) {
    if (extent != 1) axes.push_back(make_axis(static_cast<int>(axes.size()), extent));
    shape.push_back(size);
    written.push_back(extent != 1 ? Sym(axes.back()) : 0);
    read.push_back(reader);
    return written.back();
  };
  const auto copy_axes = [&](const Nodes& from) {
    for (const Node& axis : select_axes(from, load.axes())) {
      renamed[axis] = add(extent_of(axis), extent_of(axis), Sym(axis)).node();
    }
  };
  copy_axes(user.kernel.axes);
  const Sym panels = ceil_div(columns, Sym(width));
  const Sym first = add(panels, panels, column / width) * width;
  copy_axes(summed);
  const Sym lane = add(width, min(width, columns - first), column % width);
  renamed[tiling.vector_axis] = (first + lane).node();

  const int buffer = prepare(user, std::move(axes), substitute(value, renamed),
                             flatten_index(written, shape), shape);
  return make_load(buffer, load.dtype(), {flatten_index(read, shape)});
}

int OperandCopies::prepare(const Stage& user, Nodes axes, const Node& value, const Sym& address,
                           const Shape& shape) {
  const Kernel form = {
      .axes = axes, .stores = {make_store(user.device, value, {address})}, .tile = {}};
  if (const auto found = prepared_.find(form); found != prepared_.end()) return found->second;
  const int buffer = prepared_[form] = pipeline_.add(
      {.dtype = value.dtype(), .device = user.device, .shape = {numel(shape)}, .strides = {1}});
  pipeline_.stages.push_back({.kernel = {.axes = std::move(axes),
                                         .stores = {make_store(buffer, value, {address})},
                                         .tile = {}},
                              .device = user.device,
                              .prepares = true});
  return buffer;
}

}  // namespace tg
