#include "ir/verify.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <vector>

#include "base/error.h"
#include "ir/check.h"
#include "ir/collective.h"
#include "ir/sym.h"
#include "ir/traverse.h"
#include "ir/typing.h"
#include "ir/variable.h"

namespace tg {
namespace {

void require(bool condition, const char* fault) {
  if (!condition) fail(Code::Internal, fault);
}

void require_counts(const Node& node, size_t sources, size_t args) {
  require(node.sources().size() == sources, "wrong number of sources");
  require(node.args().size() == args, "wrong number of arguments");
}

void require_axis(int64_t axis, int rank) { require(axis >= 0 && axis < rank, "no such axis"); }

void require_shape(const Node& node, const Shape& shape) {
  if (node.shape() != shape) fail(Code::Internal, "shape ", node.shape(), " should be ", shape);
}

void require_dtype(const Node& node, DType dtype) {
  if (node.dtype() != dtype) fail(Code::Internal, "dtype ", node.dtype(), " should be ", dtype);
}

// The sources from `first` on are sizes.
void require_sizes(const Node& node, size_t first) {
  for (size_t i = first; i < node.sources().size(); ++i) {
    require(node.source(i).dtype() == DType::Int64 && node.source(i).rank() == 0,
            "a size is not an int64 scalar");
  }
}

void require_value(DType dtype, int64_t bits) {
  const double number = std::bit_cast<double>(bits);
  if (is_float(dtype) && std::isnan(number)) return;
  const Scalar value =
      is_float(dtype) ? Scalar::from_double(dtype, number) : Scalar::from_int(dtype, bits);
  require(value.bits == bits, "the dtype cannot hold the value");
}

// `other` has the node's rank, and its sizes on every axis but this one.
void require_same_except(const Node& node, const Node& other, int64_t axis) {
  require(other.rank() == node.rank(), "wrong rank");
  require_axis(axis, node.rank());
  Shape shape = other.shape();
  shape[axis] = node.dim(axis);
  require_shape(node, shape);
}

// Ranges are too coarse to prove every symbolic access safe, so this refuses a position only if it
// is outside for every value of the variables, and `reader` is sure to have elements.
void require_inside(const Node& reader, const Sym& position, const Sym& size) {
  if (std::ranges::any_of(reader.shape(), [](const Sym& dim) { return dim.min() <= 0; })) return;
  require(position.max() >= 0 && !always_le(size, position), "an access is out of range");
}

void verify_variable(const Node& node) {
  require_counts(node, 0, 5);
  require_shape(node, {});
  require(node.dtype() == DType::Int64 || node.dtype() == DType::Float64, "not a 64-bit dtype");
  require(node.arg(0) <= node.arg(1), "the range is empty");
  if (is_bound(node)) {
    require(bound_value(node) >= node.arg(0) && bound_value(node) <= node.arg(1),
            "the value is out of range");
  } else {
    require(variable_id(node) >= 0, "the id is negative");
  }
}

void verify_elementwise(const Node& node) {
  const Op op = node.op();
  const bool says_why = op == Op::Checked && !node.args().empty();
  require_counts(node, arity(op), says_why ? 1 : 0);
  require(!says_why || (node.arg(0) > 0 && node.arg(0) < check_count), "no such check");
  const DType operand = node.source(op == Op::Where ? 1 : 0).dtype();
  for (size_t i = 0; i < node.sources().size(); ++i) {
    require_shape(node.source(i), node.shape());
    require_dtype(node.source(i), is_condition(op, i) ? DType::Bool : operand);
  }
  if (!accepts(op, operand)) fail(Code::Internal, "it does not take ", operand);
  if (!is_conversion(op)) require_dtype(node, is_comparison(op) ? DType::Bool : operand);
  if (op == Op::Bitcast) require(size_of(operand) == size_of(node.dtype()), "the widths differ");
  if (op == Op::Weak) require(node.rank() == 0 && size_of(operand) == 8, "not a 64-bit scalar");
}

void verify_permute(const Node& node) {
  const Node& x = node.source(0);
  require_counts(node, 1, x.rank());
  Shape shape;
  for (const int64_t axis : node.args()) {
    require_axis(axis, x.rank());
    require(std::ranges::count(node.args(), axis) == 1, "an axis repeats");
    shape.push_back(x.dim(axis));
  }
  require_shape(node, shape);
}

void verify_expand(const Node& node) {
  const Node& x = node.source(0);
  require_counts(node, 1, 0);
  require(x.rank() == node.rank(), "wrong rank");
  for (int axis = 0; axis < x.rank(); ++axis) {
    require(x.dim(axis) == 1 || x.dim(axis) == node.dim(axis), "a size other than 1 changes");
  }
}

void verify_slice_or_pad(const Node& node) {
  require_counts(node, 2, 2);
  require_sizes(node, 1);
  const int64_t axis = node.arg(0);
  require_same_except(node, node.source(0), axis);
  if (node.op() == Op::Pad) {
    require_value(node.dtype(), node.arg(1));
    return;
  }
  require(node.arg(1) != 0, "the step is 0");
  const Sym start(node.source(1));
  const Sym& size = node.source(0).dim(axis);
  require_inside(node, start, size);
  require_inside(node, start + (node.dim(axis) - 1) * node.arg(1), size);
}

// The sources from `offset` on are the offset and the strides of `view` in the flattened source 0.
void verify_strides(const Node& node, const Node& view, size_t offset) {
  require_counts(node, offset + 1 + view.rank(), 0);
  require_sizes(node, offset);
  Sym lowest(node.source(offset));
  Sym highest = lowest;
  for (int axis = 0; axis < view.rank(); ++axis) {
    const Sym stride(node.source(offset + 1 + axis));
    Sym& end = stride.max() < 0 ? lowest : highest;
    end = end + (view.dim(axis) - 1) * stride;
  }
  const Sym count = numel(node.source(0).shape());
  require_inside(view, lowest, count);
  require_inside(view, highest, count);
}

void verify_update(const Node& node) {
  require(node.sources().size() > 1, "wrong number of sources");
  require_shape(node, node.source(0).shape());
  require_dtype(node.source(1), node.dtype());
  verify_strides(node, node.source(1), 2);
}

// For Window and Fold: `windows` has the axes of taps, and `whole` is what they lie over.
void verify_windows(const Node& node, const Node& whole, const Node& windows) {
  require(windows.rank() >= whole.rank(), "wrong rank");
  const size_t count = windows.rank() - whole.rank();
  require_counts(node, 1, 3 * count);
  std::vector<bool> slides(whole.rank());
  for (size_t i = 0; i < count; ++i) {
    const int64_t axis = node.arg(3 * i);
    const int64_t step = node.arg(3 * i + 1);
    const int64_t dilation = node.arg(3 * i + 2);
    require_axis(axis, whole.rank());
    require(!slides[axis], "an axis repeats");
    slides[axis] = true;
    require(step > 0 && dilation > 0, "a step or a dilation is not positive");
    const Sym& taps = windows.shape()[whole.rank() + i];
    require_inside(windows, (windows.dim(axis) - 1) * step + (taps - 1) * dilation,
                   whole.dim(axis));
  }
  for (int axis = 0; axis < whole.rank(); ++axis) {
    require(slides[axis] || whole.dim(axis) == windows.dim(axis), "a size without taps changes");
  }
}

void verify_cat(const Node& node) {
  require_counts(node, node.sources().size(), 1);
  Sym total = 0;
  for (const Node& part : node.sources()) {
    require_dtype(part, node.dtype());
    require_same_except(node, part, node.arg(0));
    total = total + part.dim(node.arg(0));
  }
  require(total == node.dim(node.arg(0)), "the sizes do not add up");
}

Op operation_in(const Node& node) {
  const int64_t code = node.arg(operation_argument(node.op()));
  require(code >= 0 && code <= static_cast<int64_t>(Op::Group), "not a reduction");
  return static_cast<Op>(code);
}

void verify_reduce(const Node& node) {
  require_counts(node, 1, std::max<size_t>(node.args().size(), 1));
  require(is_reducer(operation_in(node)), "not a reduction");
  Shape shape = node.source(0).shape();
  for (size_t i = 1; i < node.args().size(); ++i) {
    require_axis(node.arg(i), node.source(0).rank());
    require(i == 1 || node.arg(i - 1) < node.arg(i), "the axes are not in order");
    shape[node.arg(i)] = 1;
  }
  require_shape(node, shape);
}

void verify_contract(const Node& node) {
  require(node.sources().size() == 2, "wrong number of sources");
  require_counts(node, 2, node.source(0).shape().size() + node.source(1).shape().size());
  std::map<int64_t, Shape> uses;  // by label, its size in each operand that has it
  auto label = node.args().begin();
  for (const Node& operand : node.sources()) {
    require_dtype(operand, node.dtype());
    const auto first = label;
    for (const Sym& size : operand.shape()) {
      require(*label >= 0 && *label < node.rank() + std::ssize(node.args()), "no such label");
      require(std::find(first, label, *label) == label, "a label repeats within an operand");
      uses[*label++].push_back(size);
    }
  }
  for (int axis = 0; axis < node.rank(); ++axis) {
    require(uses.contains(axis), "an axis is in neither operand");
    require(uses[axis].front() == node.dim(axis), "a label has two sizes");
  }
  for (const auto& [name, sizes] : uses) {
    require(name < node.rank() || sizes.size() == 2, "a summed label is in one operand only");
    require(sizes.front() == sizes.back(), "a label has two sizes");
  }
}

void verify_gather_or_scatter(const Node& node) {
  const bool scatters = node.op() == Op::Scatter;
  require_counts(node, scatters ? 3 : 2, scatters ? 2 : 1);
  const Node& x = node.source(0);
  const Node& index = node.source(1);
  require_dtype(index, DType::Int64);
  require(index.rank() == x.rank(), "wrong rank");
  require_axis(node.arg(0), x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis != node.arg(0)) require_inside(index, index.dim(axis) - 1, x.dim(axis));
  }
  require_shape(node, scatters ? x.shape() : index.shape());
  if (scatters) {
    require(is_reducer(operation_in(node)) || operation_in(node) == Op::Copy, "not a reduction");
    require_dtype(node.source(2), x.dtype());
    require_shape(node.source(2), index.shape());
  }
}

void verify_scan(const Node& node) {
  require(node.args().size() == 2, "wrong number of arguments");
  const bool recurs = operation_in(node) == Op::MulAdd;
  require(recurs ? is_float(node.dtype()) : is_reducer(operation_in(node)), "not a reduction");
  require_counts(node, recurs ? 2 : 1, 2);
  require_axis(node.arg(0), node.rank());
  for (const Node& source : node.sources()) {
    require_dtype(source, node.dtype());
    require_shape(source, node.shape());
  }
}

void verify_sort(const Node& node) {
  require_counts(node, 1, 1);
  const Node& keys = node.source(0);
  require(is_unsigned(keys.dtype()), "the keys are not unsigned");
  require_dtype(node, DType::Int64);
  require_same_except(node, keys, node.arg(0));
  require_inside(node, node.dim(node.arg(0)) - 1, keys.dim(node.arg(0)));
}

// The operations from Reshape to Composite, but for Sort and Collective. Each gives elements of its
// first source's dtype.
void verify_derived(const Node& node) {
  require(!node.sources().empty(), "wrong number of sources");
  const Node& x = node.source(0);
  require_dtype(node, x.dtype());
  switch (node.op()) {
    case Op::Reshape:
      require_counts(node, 1, 0);
      require(numel(x.shape()) == numel(node.shape()), "the number of elements changes");
      break;
    case Op::Permute: verify_permute(node); break;
    case Op::Expand: verify_expand(node); break;
    case Op::Slice:
    case Op::Pad: verify_slice_or_pad(node); break;
    case Op::Strided:
      require(x.rank() == 1, "the source is not flat");
      verify_strides(node, node, 1);
      break;
    case Op::Window: verify_windows(node, x, node); break;
    case Op::Fold: verify_windows(node, node, x); break;
    case Op::Cat: verify_cat(node); break;
    case Op::Reduce: verify_reduce(node); break;
    case Op::Contract: verify_contract(node); break;
    case Op::Gather:
    case Op::Scatter: verify_gather_or_scatter(node); break;
    case Op::Scan: verify_scan(node); break;
    case Op::Update: verify_update(node); break;
    case Op::Composite:
      require(!node.name().empty(), "it has no name");
      require_shape(node, x.shape());
      break;
    default: require_counts(node, 1, 0); require_shape(node, x.shape());
  }
}

}  // namespace

void verify_node(const Node& node) {
  const Op op = node.op();
  require(op <= Op::Linear, "not a tensor operation");
  require(node.dtype() != DType::Void, "it has no dtype");
  for (const Sym& size : node.shape()) require(size.max() >= 0, "a size is negative");
  if (op == Op::Collective) return verify_collective(node);
  for (const Node& source : node.sources()) {
    require(op == Op::Copy || source.device() == no_device || source.device() == node.device(),
            "its sources are on different devices");
  }
  if (op == Op::Param) {
    require_counts(node, 0, 1);
    require(node.arg(0) >= 0, "the index is negative");
  } else if (op == Op::Const) {
    require_counts(node, 0, 1);
    require_value(node.dtype(), node.arg(0));
  } else if (op == Op::Var) {
    verify_variable(node);
  } else if (op == Op::Iota) {
    require_counts(node, 0, 1);
    require_dtype(node, DType::Int64);
    require_axis(node.arg(0), node.rank());
  } else if (op == Op::Linear) {
    require_counts(node, node.sources().size(), node.sources().size() + 1);
    require_dtype(node, DType::Int64);
    require_shape(node, {});
    require_sizes(node, 0);
  } else if (op == Op::Sort) {
    verify_sort(node);
  } else if (is_elementwise(op)) {
    verify_elementwise(node);
  } else {
    verify_derived(node);
  }
}

void verify(std::span<const Node> outputs) {
  const Nodes order = topological_order(outputs);
  for (size_t i = 0; i < order.size(); ++i) {
    const Node& node = order[i];
    try {
      verify_node(node);
    } catch (const Error& error) {
      // The number is the one that print_graph gives the node.
      fail(Code::Internal, "internal error: node %", i, ", ", node.op(), " of ", node.dtype(), ' ',
           node.shape(), ": ", error.what());
    }
  }
}

}  // namespace tg
