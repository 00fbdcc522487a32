// An element is a constant, an int64 formula, or a cast of one. A float may also be any expression
// over those.
#include "format/onnx/symbolic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/utf8.h"
#include "ir/interpreter.h"
#include "ir/rules.h"
#include "ir/traverse.h"
#include "ir/variable.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::onnx {
namespace {

namespace prim = ops::prim;

// Far from overflow in a sum or a product of two.
constexpr int64_t largest_operand = int64_t{1} << 56;

struct Ratio {
  Sym above;
  int64_t below = 1;  // positive
};

bool within(const Sym& value, int64_t limit) { return value.min() > -limit && value.max() < limit; }

// The whole numbers that a dtype holds without gaps.
int64_t exact_limit(DType dtype) {
  if (dtype == DType::Float32) return int64_t{1} << 24;
  return is_half(dtype) ? 256 : int64_t{1} << 40;
}

// A number as a fraction. It is exact if `below` is a power of two, and otherwise has been rounded
// once, which leaves it between the same two whole numbers.
std::optional<Ratio> ratio_of(const Node& x) {
  constexpr int64_t finest = 1 << 10;
  if (!is_float(x.dtype())) return Ratio{size_of_element(x)};
  std::optional<Ratio> ratio;
  if (x.op() == Op::Const) {
    const double scaled = value_of(x).to_double() * finest;
    if (!(std::abs(scaled) < largest_operand) || scaled != std::floor(scaled)) return std::nullopt;
    const int64_t common = std::gcd(static_cast<int64_t>(scaled), finest);
    ratio = {static_cast<int64_t>(scaled) / common, finest / common};
  } else if (x.op() == Op::Cast && !is_float(x.source(0).dtype())) {
    ratio = {size_of_element(x.source(0))};
  } else if (x.op() == Op::Div && x.source(1).op() == Op::Const && x.source(0).op() == Op::Cast &&
             !is_float(x.source(0).source(0).dtype())) {
    const double below = value_of(x.source(1)).to_double();
    if (!(below >= 1 && below <= finest * finest) || below != std::floor(below))
      return std::nullopt;
    ratio = {size_of_element(x.source(0).source(0)), static_cast<int64_t>(below)};
  }
  return ratio && within(ratio->above, exact_limit(x.dtype())) ? ratio : std::nullopt;
}

bool is_exact(const Ratio& ratio) {
  return std::has_single_bit(static_cast<uint64_t>(ratio.below));
}

// In the forms that ratio_of reads. Null if the dtype can't hold it.
Node element_from(const Ratio& ratio, DType dtype) {
  const bool fits = is_float(dtype) ? within(ratio.above, exact_limit(dtype))
                                    : ops::holds(dtype, ratio.above.range());
  if (!fits) return {};
  const Node above = prim::cast(ratio.above.node(), dtype);
  if (ratio.below == 1) return above;
  return fold_constants(
      prim::binary(Op::Div, above, prim::like(above, static_cast<double>(ratio.below))));
}

// Null unless the answer is the same for every value of the variables.
Node compare(Op op, const Sym& a, const Sym& b) {
  const bool less = always_le(a + 1, b);
  const bool greater = always_le(b + 1, a);
  if (op == Op::Lt) return less || always_le(b, a) ? boolean(less) : Node();
  if (op == Op::Le) return greater || always_le(a, b) ? boolean(!greater) : Node();
  return less || greater || a == b ? boolean((a == b) == (op == Op::Eq)) : Node();
}

Node convert_number(const Ratio& x, DType dtype) {
  if (dtype == DType::Bool) return compare(Op::Ne, x.above, 0);
  if (is_float(dtype)) return is_exact(x) ? element_from(x, dtype) : Node();
  // A cast rounds towards zero.
  if (x.below == 1 || always_le(0, x.above)) return element_from({x.above / x.below}, dtype);
  return always_le(x.above, 0) ? element_from({0 - (0 - x.above) / x.below}, dtype) : Node();
}

// Null where exact arithmetic would not give what the dtype's does.
Node arithmetic(Op op, DType dtype, const Ratio& a, const Ratio& b) {
  if (op == Op::Cast) return convert_number(a, dtype);
  if (op == Op::Neg) return element_from({0 - a.above, a.below}, dtype);
  if (op == Op::Floor) return element_from({a.above / a.below}, dtype);
  const int64_t below = a.below * b.below;
  const Sym left = a.above * b.below;
  const Sym right = b.above * a.below;
  if (is_comparison(op) && (a.below == 1 || b.below == 1)) return compare(op, left, right);
  if (!is_exact(a) || !is_exact(b)) return {};
  switch (op) {
    case Op::Add: return element_from({left + right, below}, dtype);
    case Op::Sub: return element_from({left - right, below}, dtype);
    case Op::Mul: return element_from({a.above * b.above, below}, dtype);
    case Op::Max: return element_from({max(left, right), below}, dtype);
    case Op::Min: return element_from({min(left, right), below}, dtype);
    case Op::FloorDiv: return element_from({left / right}, dtype);
    case Op::Mod: return element_from({left % right}, dtype);
    case Op::Div:
      return right.is_constant() && right.constant() > 0
                 ? element_from({left, right.constant()}, dtype)
                 : Node();
    default: return {};
  }
}

// One element of an elementwise operation.
Node apply(Op op, DType dtype, const Nodes& operands) {
  const Node& first = operands[0];
  if (op == Op::Where && first) return operands[first == boolean(true) ? 1 : 2];
  if (op == Op::Checked) return operands[1] == boolean(true) ? first : Node();
  if (dtype == DType::Bool && (op == Op::And || op == Op::Or)) {
    const Node decisive = boolean(op == Op::Or);
    if (std::ranges::count(operands, decisive) != 0) return decisive;
  }
  if (std::ranges::count(operands, Node()) != 0) return {};
  if (op == Op::Weak) op = Op::Cast;
  const Node plain = fold_constants(Node({op, dtype, {}, operands}));
  if (plain.op() == Op::Const) return plain;
  const std::optional<Ratio> a = ratio_of(first);
  const std::optional<Ratio> b = ratio_of(operands.back());
  if (a && b && within(a->above, largest_operand) && within(b->above, largest_operand)) {
    if (Node exact = arithmetic(op, dtype, *a, *b)) return exact;
  }
  return is_float(dtype) ? plain : Node();
}

using Known = NodeMap<Nodes>;

// The place in `pool` of each element of a movement's result. The interpreter finds them, by moving
// the places themselves.
std::optional<std::vector<Scalar>> moved_places(const Node& node, const Known& known, Nodes& pool) {
  NodeFields fields = node.fields();
  fields.dtype = DType::Int64;
  fields.device = no_device;
  std::vector<Ints> data;
  for (Node& source : fields.sources) {
    const bool is_moved = data.empty() || node.op() == Op::Cat;
    Ints& numbers = data.emplace_back();
    for (const Node& element : known.at(source)) {
      if (!is_moved && (!element || element.op() != Op::Const)) return std::nullopt;
      numbers.push_back(is_moved ? std::ssize(pool) : element.arg(0));
      if (is_moved) pool.push_back(element);
    }
    source = param(std::ssize(data) - 1, DType::Int64, source.shape(), no_device);
  }
  if (node.op() == Op::Pad) {
    fields.args[1] = std::ssize(pool);
    pool.push_back(constant({node.dtype(), node.arg(1)}));
  }
  std::vector<const void*> params;
  for (const Ints& numbers : data) params.push_back(numbers.data());
  return interpreted(Node(std::move(fields)), params);
}

Nodes reduced(const Node& node, const Nodes& elements, size_t count) {
  const Node places = prim::expand(
      prim::positions(node.shape(), 0, row_major_strides(node.shape())), node.source(0).shape());
  const std::vector<Scalar> targets = interpreted(places, {});
  Nodes totals(count);
  std::vector<bool> begun(count);
  for (size_t i = 0; i < elements.size(); ++i) {
    const int64_t at = targets[i].bits;
    totals[at] = begun[at]
                     ? apply(static_cast<Op>(node.arg(0)), node.dtype(), {totals[at], elements[i]})
                     : elements[i];
    begun[at] = true;
  }
  return totals;
}

Nodes step(const Node& node, const Known& known) {
  Nodes out(numel(node.shape()).constant());
  switch (node.op()) {
    case Op::Var:
    case Op::Linear: return {node};
    case Op::Reshape:
    case Op::Contiguous:
    case Op::Detach:
    case Op::Composite: return known.at(node.source(0));
    case Op::Reduce: return reduced(node, known.at(node.source(0)), out.size());
    case Op::Permute:
    case Op::Expand:
    case Op::Slice:
    case Op::Pad:
    case Op::Cat:
    case Op::Gather: {
      Nodes pool;
      const auto places = moved_places(node, known, pool);
      for (size_t i = 0; places && i < out.size(); ++i) out[i] = pool[(*places)[i].bits];
      return out;
    }
    default:
      for (size_t i = 0; is_elementwise(node.op()) && i < out.size(); ++i) {
        Nodes operands;
        for (const Node& source : node.sources()) operands.push_back(known.at(source)[i]);
        out[i] = apply(node.op(), node.dtype(), operands);
      }
      return out;
  }
}

}  // namespace

std::vector<Scalar> interpreted(const Node& x, std::span<const void* const> params) {
  std::vector<Scalar> values(numel(x.shape()).constant());
  std::vector<std::byte> bytes(values.size() * size_of(x.dtype()));
  void* result = bytes.data();
  interpret(std::span(&x, 1), params, {}, std::span(&result, 1));
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = Scalar::load(x.dtype(), &bytes[i * size_of(x.dtype())]);
  }
  return values;
}

Nodes symbolic_elements(const Node& x, const std::function<Nodes(const Node&)>& constants_of) {
  Known known;
  for (const Node& node : topological_order(std::span(&x, 1), &Node::has_variables)) {
    known.emplace(node, node.has_variables() ? step(node, known) : constants_of(node));
  }
  return known.at(x);
}

Sym size_of_element(const Node& element) {
  if (element.op() != Op::Const) return Sym(element.op() == Op::Cast ? element.source(0) : element);
  return prim::cast(element, DType::Int64).arg(0);
}

std::optional<Sym> whole_number_in(const Node& element) {
  const std::optional<Ratio> ratio = ratio_of(element);
  return ratio && ratio->below == 1 ? std::optional(ratio->above) : std::nullopt;
}

void refuse_dimensions(const Node& x) {
  std::vector<std::string> names;
  for (const Node& variable : variables_of(std::span(&x, 1))) {
    names.push_back(quote_name(variable.name()));
  }
  fail(Code::Unsupported, "it can't follow the dimension ", join(names, " and "),
       ": fix that at load, with the option dims");
}

}  // namespace tg::onnx
