#include "runtime/execution/function_checks.h"

#include <algorithm>

#include "base/checked.h"
#include "ir/range.h"
#include "ir/sym.h"
#include "ir/traverse.h"
#include "ir/variable.h"
#include "ops/ops.h"

namespace tg {
namespace {

void require(bool condition, const char* fault) {
  if (!condition) fail(Code::Format, "the graph is not valid: ", fault);
}

// A size must be known before any kernel runs, so it can't come from a tensor's elements.
void require_formula(const Sym& size) {
  const Node root = size.node();
  for (const Node& node : topological_order(std::span(&root, 1))) {
    const Op op = node.op();
    const bool arithmetic = is_elementwise(op) && arity(op) == 2;
    require(node.dtype() == DType::Int64 && node.rank() == 0 &&
                (op == Op::Const || op == Op::Var || op == Op::Linear || arithmetic),
            "a size is no formula of variables");
    require(op == Op::Const || is_bounded(node.range()), "a size has no bounds");
  }
}

Shape sizes_from(const Node& node, size_t first) {
  Shape sizes;
  for (size_t i = first; i < node.sources().size(); ++i) sizes.emplace_back(node.source(i));
  return sizes;
}

}  // namespace

Nodes params_of(const Function& function) {
  Nodes params = topological_order(roots_of(function.outputs));
  std::erase_if(params, [](const Node& node) { return node.op() != Op::Param; });
  std::ranges::sort(params, {}, [](const Node& node) { return node.arg(0); });
  return params;
}

void check_scalars(const Function& function, const Nodes& variables,
                   std::span<const int64_t> scalars, size_t first_fixed) {
  require(scalars.size() >= first_fixed, "a scalar is missing");
  for (size_t i = 0; i < variables.size(); ++i) {
    const Node& variable = variables[i];
    require(variable.op() == Op::Var && variable.dtype() == DType::Int64 && !is_bound(variable) &&
                variable_id(variable) == static_cast<int64_t>(i) && is_bounded(variable.range()),
            "its variables are not numbered in order");
  }
  for (const Node& variable : variables_of(roots_of(function.outputs))) {
    const auto id = static_cast<size_t>(variable_id(variable));
    require(!is_bound(variable) && id < scalars.size(), "a variable has no scalar");
    const Range range = variable.range();
    if (id < variables.size()) {
      require(variable == variables[id], "a variable has two ranges");
    } else if (id < first_fixed) {
      require(range.min == INT64_MIN && range.max == INT64_MAX, "a random number has a range");
    } else {
      require(scalars[id] >= range.min && scalars[id] <= range.max, "a scalar is out of its range");
    }
  }
}

AccessGuard::AccessGuard(const Function& function) {
  for (const Node& node : topological_order(roots_of(function.outputs))) {
    int64_t elements = 1;
    for (const Sym& size : node.shape()) {
      if (!size.is_constant()) require_formula(size);
      if (size.min() < 0 && std::ranges::count(sizes_, size) == 0) sizes_.push_back(size);
      elements = saturating_mul(elements, std::max<int64_t>(size.max(), 1));
    }
    if (elements > ops::max_elements) {
      fail(Code::Shape, "shape ", node.shape(), " is too large at the top of its variables' ",
           "ranges: the limit is 2^48 elements");
    }
    add_accesses_of(node);
  }
}

void AccessGuard::add_accesses_of(const Node& node) {
  switch (node.op()) {
    case Op::Slice: {
      const int64_t axis = node.arg(0);
      return add({node.shape(),
                  Sym(node.source(1)),
                  {node.dim(axis)},
                  {node.arg(1)},
                  node.source(0).dim(axis)});
    }
    case Op::Sort:
      return add({node.shape(), 0, {node.dim(node.arg(0))}, {1}, node.source(0).dim(node.arg(0))});
    case Op::Pad: return require_formula(Sym(node.source(1)));
    case Op::Strided:
    case Op::Update: {
      const size_t offset = node.op() == Op::Update ? 2 : 1;
      const Shape& view = offset == 2 ? node.source(1).shape() : node.shape();
      return add({view, Sym(node.source(offset)), view, sizes_from(node, offset + 1),
                  numel(node.source(0).shape())});
    }
    case Op::Window:
    case Op::Fold: {
      const Node& whole = node.op() == Op::Window ? node.source(0) : node;
      const Node& windows = node.op() == Op::Window ? node : node.source(0);
      for (size_t i = 0; 3 * i < node.args().size(); ++i) {
        const int64_t axis = node.arg(3 * i);
        add({windows.shape(),
             0,
             {windows.dim(axis), windows.shape()[whole.rank() + i]},
             {node.arg(3 * i + 1), node.arg(3 * i + 2)},
             whole.dim(axis)});
      }
      return;
    }
    case Op::Gather:
    case Op::Scatter:
      // Kernels check the index itself, along its own axis.
      for (int axis = 0; axis < node.rank(); ++axis) {
        const Node& index = node.source(1);
        if (axis == node.arg(0)) continue;
        add({index.shape(), 0, {index.dim(axis)}, {1}, node.source(0).dim(axis)});
      }
      return;
    default: return;
  }
}

void AccessGuard::add(Access access) {
  require_formula(access.start);
  Range reach = access.start.range();
  for (size_t i = 0; i < access.steps.size(); ++i) {
    require_formula(access.steps[i]);
    reach = reach +
            access.steps[i].range() * Range{0, std::max<int64_t>(access.counts[i].max(), 1) - 1};
  }
  if (reach.min < 0 || reach.max >= access.size.min()) accesses_.push_back(std::move(access));
}

void AccessGuard::check(std::span<const int64_t> scalars) const {
  const auto number = [&](const Sym& size) { return evaluate(size, scalars); };
  for (const Sym& size : sizes_) require(number(size) >= 0, "a size is negative");
  for (const Access& access : accesses_) {
    if (std::ranges::count(access.reader, 0, number) != 0) continue;
    int64_t lowest = number(access.start);
    int64_t highest = lowest;
    for (size_t i = 0; i < access.steps.size(); ++i) {
      const int64_t reach = saturating_mul(number(access.steps[i]), number(access.counts[i]) - 1);
      int64_t& end = reach < 0 ? lowest : highest;
      end = saturating_add(end, reach);
    }
    require(lowest >= 0 && highest < number(access.size), "an access is out of range");
  }
}

}  // namespace tg
