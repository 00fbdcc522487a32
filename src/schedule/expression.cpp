#include "schedule/expression.h"

#include <algorithm>
#include <cmath>

#include "ir/monomial.h"
#include "ir/rules.h"
#include "ir/traverse.h"
#include "schedule/target.h"

namespace tg {
namespace {

Nodes with_index(const Node& first, const Shape& index) {
  Nodes sources = {first};
  for (const Sym& position : index) sources.push_back(position.node());
  return sources;
}

}  // namespace

Node make_axis(int id, const Sym& extent) {
  return Node({.op = Op::Axis, .dtype = DType::Int64, .sources = {extent.node()}, .args = {id}});
}

uint64_t bits_of(std::span<const Node> axes) {
  uint64_t bits = 0;
  for (const Node& axis : axes) bits |= bit_of(axis);
  return bits;
}

Nodes select_axes(std::span<const Node> axes, uint64_t among) {
  Nodes selected;
  for (const Node& axis : axes) {
    if ((bit_of(axis) & among) != 0) selected.push_back(axis);
  }
  return selected;
}

double points_of(std::span<const Node> axes, uint64_t among) {
  double points = 1;
  for (const Node& axis : axes) {
    if ((bit_of(axis) & among) != 0) points *= static_cast<double>(axis.source(0).range().max);
  }
  return points;
}

double elements_of(const Shape& shape) {
  double elements = 1;
  for (const Sym& size : shape) elements *= static_cast<double>(size.max());
  return elements;
}

Node compute(Op op, Nodes sources) {
  return canonical(fold_constants(elementwise(op, std::move(sources))));
}

Node always() { return constant({DType::Bool, 1}); }

Node both(const Node& a, const Node& b) { return a == b ? a : compute(Op::And, {a, b}); }

Node inside(const Sym& index, const Sym& size) {
  return both(compute(Op::Le, {Sym(0).node(), index.node()}),
              compute(Op::Lt, {index.node(), size.node()}));
}

Node zero_of(DType dtype) { return constant({dtype, 0}); }

Node make_load(int buffer, DType dtype, const Shape& index, const Node& mask) {
  return canonical(
      Node({.op = Op::Load, .dtype = dtype, .sources = with_index(mask, index), .args = {buffer}}));
}

Node make_store(int buffer, const Node& value, const Shape& index) {
  return Node({.op = Op::Store, .sources = with_index(value, index), .args = {buffer}});
}

Node make_scatter(int buffer, const Node& value, const Sym& address, Op combination) {
  return Node({.op = Op::Store,
               .sources = {value, address.node()},
               .args = {buffer, static_cast<int64_t>(combination)}});
}

Shape index_of(const Node& access) {
  Shape index;
  for (size_t i = 1; i < access.sources().size(); ++i) index.emplace_back(access.source(i));
  return index;
}

Nodes loads_in(std::span<const Node> roots) {
  Nodes found = topological_order(roots);
  std::erase_if(found, [](const Node& node) { return node.op() != Op::Load; });
  return found;
}

Nodes renumber_buffers(std::span<const Node> roots, const std::function<int(int)>& number) {
  return transform(roots, [&](const Node& node) {
    // The order of an index's terms goes by their hashes, and so by the numbers.
    if (node.op() != Op::Load && node.op() != Op::Store) return canonical(node);
    if (buffer_of(node) == local_buffer) return node;
    NodeFields fields = node.fields();
    fields.args[0] = number(buffer_of(node));
    return Node(std::move(fields));
  });
}

Node make_loop(Op reduction, const Node& value, std::span<const Node> axes) {
  if (axes.empty()) return value;
  Nodes sources = {value};
  sources.insert(sources.end(), axes.begin(), axes.end());
  return Node({.op = Op::Loop,
               .dtype = value.dtype(),
               .sources = std::move(sources),
               .args = {static_cast<int64_t>(reduction)}});
}

Node make_product_loop(const Node& a, const Node& b, std::span<const Node> axes) {
  const Node term = is_float(a.dtype()) ? elementwise(Op::MulAdd, {a, b, zero_of(a.dtype())})
                                        : compute(Op::Mul, {a, b});
  return make_loop(Op::Add, term, axes);
}

bool is_product_loop(const Node& loop) {
  const Node& term = loop.source(0);
  return operation_of(loop) == Op::Add && term.op() == Op::MulAdd &&
         term.source(2) == zero_of(term.dtype());
}

Node make_dot(const Node& a, const Node& b, std::span<const Node> axes) {
  if (axes.empty()) return compute(Op::Mul, {a, b});
  Nodes sources = {a, b};
  Nodes factors;
  for (Node& operand : sources) {
    if (operand.op() != Op::Mul) continue;
    const size_t factor = (operand.source(0).axes() & bits_of(axes)) == 0 ? 0 : 1;
    if ((operand.source(factor).axes() & bits_of(axes)) != 0) continue;
    factors.push_back(operand.source(factor));
    operand = Node(operand.source(1 - factor));
  }
  sources.insert(sources.end(), axes.begin(), axes.end());
  Node result({.op = Op::Dot, .dtype = a.dtype(), .sources = std::move(sources)});
  for (const Node& factor : factors) result = compute(Op::Mul, {result, factor});
  return result;
}

Sym flatten_index(const Shape& index, const Shape& shape) {
  Sym position = 0;
  for (size_t i = 0; i < shape.size(); ++i) position = position * shape[i] + index[i];
  return position;
}

Shape unflatten_index(const Sym& position, const Shape& shape) {
  Shape index(shape.size());
  Sym rest = position;
  // The outermost real axis takes what is left, so that it needs no remainder.
  const auto outermost = static_cast<size_t>(
      std::ranges::find_if(shape, [](const Sym& size) { return size != 1; }) - shape.begin());
  for (size_t i = shape.size(); i-- > outermost + 1;) {
    index[i] = rest % shape[i];
    rest = rest / shape[i];
  }
  if (outermost < shape.size()) index[outermost] = rest;
  return index;
}

std::optional<Sym> stride_along(const Sym& address, const Node& axis) {
  Sym stride = 0;
  for (const Sym::Term& term : address.terms()) {
    if ((term.atom.axes() & bit_of(axis)) == 0) continue;
    Nodes others;
    int uses = 0;
    for (const Node& factor : factors_of(term.atom)) {
      if (factor == axis) {
        ++uses;
      } else if (factor.op() == Op::Axis || (factor.axes() & bit_of(axis)) == 0) {
        others.push_back(factor);
      } else {
        return std::nullopt;
      }
    }
    if (uses > 1) return std::nullopt;
    if (uses == 1) stride = stride + monomial(std::move(others), term.coefficient);
  }
  return stride;
}

bool has_near_stride(const Node& access, const Node& axis) {
  if (access.op() != Op::Load) return false;
  const std::optional<Sym> stride = stride_along(address_of(access), axis);
  return stride && stride->is_constant() && is_near_stride(stride->constant());
}

double rough_stride(const Sym& address, const Node& axis) {
  double least = 0;
  for (const Sym::Term& term : address.terms()) {
    double stride = std::abs(static_cast<double>(term.coefficient));
    bool depends = false;
    for (const Node& factor : factors_of(term.atom)) {
      if (factor == axis || (factor.op() != Op::Axis && (factor.axes() & bit_of(axis)) != 0)) {
        depends = true;
      } else {
        stride *= std::max(1.0, static_cast<double>(factor.range().max));
      }
    }
    if (depends && (least == 0 || stride < least)) least = stride;
  }
  return least;
}

bool is_affine(const Sym& index) {
  return std::ranges::all_of(index.terms(), [](const Sym::Term& term) {
    Nodes factors = factors_of(term.atom);
    std::erase_if(factors, [](const Node& factor) { return factor.axes() == 0; });
    return factors.empty() || (factors.size() == 1 && factors[0].op() == Op::Axis);
  });
}

void sort_by_stride(Nodes& axes, const Sym& address) {
  std::ranges::stable_sort(axes, std::greater(), [&](const Node& axis) {
    const double stride = rough_stride(address, axis);
    return stride == 0 ? HUGE_VAL : stride;
  });
}

}  // namespace tg
