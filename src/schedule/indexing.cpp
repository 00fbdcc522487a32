#include "schedule/indexing.h"

#include <algorithm>
#include <map>

#include "base/checked.h"
#include "ir/rules.h"
#include "ir/traverse.h"
#include "schedule/expression.h"
#include "schedule/kernel.h"

namespace tg {
namespace {

// Leaves ids free for the axes that code generation adds.
constexpr size_t most_axes = 22;

Sym new_axis(Nodes& axes, int first_id, const Sym& extent) {
  if (extent == 1) return 0;
  if (axes.size() == most_axes) {
    fail(Code::Unsupported, "a kernel would need more than ", most_axes, " loops");
  }
  axes.push_back(make_axis(first_id + static_cast<int>(axes.size()), extent));
  return Sym(axes.back());
}

// Regroups only the axes that change, so that the others keep their plain indices.
Shape reshaped_index(const Shape& index, const Shape& from, const Shape& to) {
  const auto slice = [](const Shape& all, size_t begin, size_t end) {
    return Shape(all.begin() + static_cast<ptrdiff_t>(begin),
                 all.begin() + static_cast<ptrdiff_t>(end));
  };
  Shape result;
  size_t done = 0;
  for (size_t end = 1; end <= from.size(); ++end) {
    const Sym count = numel(slice(from, done, end));
    size_t other = result.size();
    Sym other_count = 1;
    while (other < to.size() && other_count != count) other_count = other_count * to[other++];
    if (other_count != count) continue;
    const Sym position = flatten_index(slice(index, done, end), slice(from, done, end));
    for (const Sym& part : unflatten_index(position, slice(to, result.size(), other))) {
      result.push_back(part);
    }
    done = end;
  }
  result.resize(to.size());
  return result;
}

Shape moved_index(const Node& node, const Shape& index) {
  const Node& x = node.source(0);
  Shape moved = index;
  switch (node.op()) {
    case Op::Reshape: return reshaped_index(index, node.shape(), x.shape());
    case Op::Permute:
      for (size_t i = 0; i < index.size(); ++i) moved[node.arg(i)] = index[i];
      break;
    case Op::Expand:
      for (int i = 0; i < x.rank(); ++i) moved[i] = x.dim(i) == 1 ? 0 : index[i];
      break;
    case Op::Slice:
      moved[node.arg(0)] = Sym(node.source(1)) + index[node.arg(0)] * node.arg(1);
      break;
    case Op::Strided: return {strided_position(node, 1, index)};
    case Op::Window:
      for (size_t i = 0; i < node.args().size(); i += 3) {
        Sym& position = moved[node.arg(i)];
        position = position * node.arg(i + 1) + index[x.rank() + i / 3] * node.arg(i + 2);
      }
      moved.resize(x.rank());
      break;
    default: break;
  }
  return moved;
}

// Where a node turns out to have no elements, nothing says that the positions which it would read
// are inside its source. And a load may be moved out of a loop that then never runs.
Node mask_for_reading(const Node& node, const Element& element, const Shape& moved) {
  const Node& x = node.source(0);
  bool proven = true;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool same = node.op() != Op::Strided && moved[axis] == element.index[axis] &&
                      x.dim(axis) == node.dim(axis);
    proven &= same || (moved[axis].min() >= 0 && moved[axis].max() < x.dim(axis).min());
  }
  Node mask = element.mask;
  for (const Sym& size : node.shape()) {
    if (!proven && size.min() <= 0) mask = both(mask, inside(0, size));
  }
  return mask;
}

Operand guarded(size_t source, Shape index, const Node& mask, const Node& condition) {
  return {source, {std::move(index), both(mask, condition)}, condition};
}

// The part of a Pad or a Cat that lies `offset` along `axis`.
Operand piece(const Node& node, size_t source, const Element& element, const Sym& offset) {
  Shape index = element.index;
  Sym& position = index[node.arg(0)];
  position = position - offset;
  const Node condition = inside(position, node.source(source).dim(node.arg(0)));
  return guarded(source, std::move(index), element.mask, condition);
}

Formula fold_formula(const Node& node, const Element& element) {
  const Node& x = node.source(0);
  Formula formula;
  Shape index = element.index;
  Node condition = always();
  for (size_t i = 0; i < node.args().size(); i += 3) {
    const int64_t axis = node.arg(i);
    const int64_t step = node.arg(i + 1);
    const int64_t dilation = node.arg(i + 2);
    const Sym& taps = x.dim(node.rank() + static_cast<int64_t>(i / 3));
    const Sym target = index[axis];
    Sym tap;
    if (dilation == 1 || taps == 1) {
      const Sym back = new_axis(formula.axes, first_reduce_id, ceil_div(taps, Sym(step)));
      index[axis] = target / step - back;
      tap = target % step + back * step;
      condition = both(condition, inside(tap, taps));
      if (taps == 1) tap = 0;
    } else {
      tap = new_axis(formula.axes, first_reduce_id, taps);
      const Sym start = target - tap * dilation;
      index[axis] = start / step;
      condition = both(condition, inside(start % step, 1));
    }
    condition = both(condition, inside(index[axis], x.dim(axis)));
    index.push_back(tap);
  }
  formula.operands = {guarded(0, std::move(index), element.mask, condition)};
  return formula;
}

Formula contract_formula(const Node& node, const Element& element) {
  Formula formula;
  std::map<int64_t, Sym> summed;
  size_t next = 0;
  for (size_t source = 0; source < 2; ++source) {
    Shape index;
    for (const Sym& size : node.source(source).shape()) {
      const int64_t label = node.arg(next++);
      if (label >= node.rank() && !summed.contains(label)) {
        summed[label] = new_axis(formula.axes, first_reduce_id, size);
      }
      index.push_back(label < node.rank() ? element.index[label] : summed[label]);
    }
    formula.operands.push_back({source, {std::move(index), element.mask}});
  }
  return formula;
}

Formula gather_formula(const Node& node, const Element& element, int serial) {
  const Sym& size = node.source(0).dim(node.arg(0));
  const Node placeholder = make_load(local_buffer - serial, DType::Int64, element.index);
  Shape index = element.index;
  index[node.arg(0)] = clamped_index(placeholder, size);
  const Node mask = both(mask_for_reading(node, element, index), inside(0, size));
  return {{{0, {std::move(index), mask}}, {1, element}}, {}, placeholder};
}

Node checked_under(const Node& value, const Node& holds, const Node& mask) {
  // A kernel with no check left in it may write in place.
  if (holds == always()) return value;
  return compute(Op::Checked, {value, compute(Op::Where, {mask, holds, always()})});
}

// Indices are simplified as if no divisor were 0, which a tensor's elements need not respect. The
// choice keeps that from a gather's bounds.
Node divided(Op op, const Nodes& values) {
  const Node& divisor = values[1];
  const Node result = compute(op, values);
  if (divisor.op() == Op::Const || divisor.range().min != 0) return result;
  const Node zero = zero_of(divisor.dtype());
  return compute(Op::Where, {compute(Op::Eq, {divisor, zero}), zero, result});
}

Node reduce(Op reduction, const Node& value, const Nodes& axes) {
  if (points_of(axes) == 0) return constant(identity_of(reduction, value.dtype()));
  return make_loop(reduction, value, axes);
}

}  // namespace

Domain domain_of(const Shape& shape, int first_id) {
  Domain domain;
  for (const Sym& size : shape) domain.index.push_back(new_axis(domain.axes, first_id, size));
  return domain;
}

Sym clamped_index(const Node& value, const Sym& size) { return max(min(Sym(value), size - 1), 0); }

Node check_index(const Node& result, const Node& value, const Sym& size, const Node& mask) {
  return checked_under(result, inside(Sym(value), size), mask);
}

Sym strided_position(const Node& node, size_t first, const Shape& index) {
  Sym position(node.source(first));
  for (size_t i = 0; i < index.size(); ++i) {
    position = position + index[i] * Sym(node.source(first + 1 + i));
  }
  return position;
}

Formula formula_of(const Node& node, const Element& element, int serial) {
  Formula formula;
  switch (node.op()) {
    case Op::Const:
    case Op::Var:
    case Op::Iota: return formula;
    case Op::Pad: return {{piece(node, 0, element, Sym(node.source(1)))}};
    case Op::Cat: {
      Sym offset = 0;
      for (size_t i = 0; i < node.sources().size(); ++i) {
        formula.operands.push_back(piece(node, i, element, offset));
        offset = offset + node.source(i).dim(node.arg(0));
      }
      return formula;
    }
    case Op::Fold: return fold_formula(node, element);
    case Op::Reduce: {
      Shape index = element.index;
      for (const int64_t axis : std::span(node.args()).subspan(1)) {
        index[axis] = new_axis(formula.axes, first_reduce_id, node.source(0).dim(axis));
      }
      formula.operands = {{0, {std::move(index), element.mask}}};
      return formula;
    }
    case Op::Sort: {
      Shape index = element.index;
      index[node.arg(0)] = new_axis(formula.axes, first_reduce_id, node.source(0).dim(node.arg(0)));
      formula.operands = {{0, {std::move(index), element.mask}}};
      return formula;
    }
    case Op::Slice:
    case Op::Strided:
    case Op::Window: {
      const Shape moved = moved_index(node, element.index);
      return {{{0, {moved, mask_for_reading(node, element, moved)}}}};
    }
    case Op::Contract: return contract_formula(node, element);
    case Op::Gather: return gather_formula(node, element, serial);
    default: break;
  }
  if (!is_elementwise(node.op()) && node.op() != Op::Linear && node.op() != Op::Scan) {
    return {{{0, {moved_index(node, element.index), element.mask}}}};
  }
  for (size_t i = 0; i < node.sources().size(); ++i) formula.operands.push_back({i, element});
  return formula;
}

Node apply_formula(const Node& node, const Element& element, const Formula& formula, Nodes values) {
  const auto select = [&](size_t operand, const Node& otherwise) {
    return compute(Op::Where, {formula.operands[operand].condition, values[operand], otherwise});
  };
  switch (node.op()) {
    case Op::Const: return constant(value_of(node));
    case Op::Var: return node;
    case Op::Linear: return canonical(with_sources(node, std::move(values)));
    case Op::Iota: return element.index[node.arg(0)].node();
    case Op::Pad:
      // A load has the condition in its mask, and so is 0 in the padding already.
      if (node.arg(1) == 0 && values[0].op() == Op::Load) return values[0];
      return select(0, constant({node.dtype(), node.arg(1)}));
    case Op::Cat: {
      Node value = values.back();
      for (size_t i = values.size() - 1; i-- > 0;) value = select(i, value);
      return value;
    }
    case Op::Fold: return reduce(Op::Add, select(0, zero_of(node.dtype())), formula.axes);
    case Op::Reduce: return reduce(static_cast<Op>(node.arg(0)), values[0], formula.axes);
    case Op::Contract:
      if (points_of(formula.axes) == 0) return zero_of(node.dtype());
      return make_dot(values[0], values[1], formula.axes);
    case Op::Gather:
      return check_index(substitute(values[0], {{formula.placeholder, values[1]}}), values[1],
                         node.source(0).dim(node.arg(0)), element.mask);
    case Op::Scan:
      values.push_back(element.index[node.arg(0)].node());
      return Node({Op::Running, node.dtype(), {}, std::move(values), node.args()});
    case Op::Sort:
      return Node({Op::Ranked,
                   node.dtype(),
                   {},
                   {values[0], formula.axes[0], element.index[node.arg(0)].node(),
                    node.dim(node.arg(0)).node()}});
    case Op::Checked: return checked_under(values[0], values[1], element.mask);
    case Op::FloorDiv:
    case Op::Mod: return divided(node.op(), values);
    case Op::Cast:
    case Op::Bitcast:
      if (values[0].dtype() == node.dtype()) return values[0];
      return fold_constants(convert(node.op(), values[0], node.dtype()));
    default: return is_elementwise(node.op()) ? compute(node.op(), std::move(values)) : values[0];
  }
}

}  // namespace tg
