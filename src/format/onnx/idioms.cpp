#include "format/onnx/idioms.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/attention.h"
#include "ops/matrices.h"
#include "ops/normalization.h"
#include "ops/ops.h"

namespace tg::onnx {
namespace {

std::optional<double> number_in(const Node& x) {
  return x && x.op() == Op::Const ? std::optional(value_of(x).to_double()) : std::nullopt;
}

// Exporters' constants are rounded to the dtype, and some models give only five or six digits.
bool is_about(std::optional<double> value, double wanted, DType dtype) {
  const double tolerance = is_half(dtype) ? 4e-3 : dtype == DType::Float32 ? 1e-5 : 1e-12;
  return value && std::abs(*value - wanted) <= tolerance * wanted;
}

struct Scaled {
  Node base;
  double factor = 1;
};

// Each function takes null, and gives null where there is no match.
class Matcher {
 public:
  explicit Matcher(const NodeMap<Derivation>& derivations) : derivations_(derivations) {}

  Node gated(const Node& y) const {
    const auto [product, outer] = unscaled(y);
    for (const size_t side : {0, 1}) {
      const auto [x, own] = unscaled(operand(product, "Mul", side));
      const auto [gate, inner] = unscaled(operand(product, "Mul", 1 - side));
      if (!x) return {};
      const double factor = outer * own * inner;
      if (factor == 1 && operand(gate, "Sigmoid", 0) == x) return ops::silu(x);
      if (factor != 0.5) continue;
      const Node curve = beside(gate, "Add", 1);
      if (is_multiple(operand(curve, "Erf", 0), x, std::numbers::sqrt2 / 2)) return ops::gelu(x);
      if (is_gelu_cubic(operand(curve, "Tanh", 0), x)) return ops::tanh_gelu(x);
    }
    return {};
  }

  Node normalized(const Node& y) const {
    if (const Node z = operand(y, "Div", 0)) return normalized(z, operand(y, "Div", 1));
    for (const size_t side : {0, 1}) {
      const Node inverse = operand(y, "Mul", 1 - side);
      const bool is_one_over = number_in(operand(inverse, "Div", 0)) == 1;
      const Node root =
          is_one_over ? operand(inverse, "Div", 1) : operand(inverse, "Reciprocal", 0);
      if (Node found = normalized(operand(y, "Mul", side), root)) return found;
    }
    return {};
  }

  Node attention(const Node& y) const {
    ops::Attention a;
    a.value = operand(y, "MatMul", 1);
    Node weights = operand(y, "MatMul", 0);
    // PyTorch's fused attention is exported with its zeros for a query that sees no key.
    const Node guarded = operand(operand(weights, "Where", 0), "IsNaN", 0);
    a.safe = guarded && operand(weights, "Where", 2) == guarded &&
             number_in(operand(weights, "Where", 1)) == 0;
    if (a.safe) weights = guarded;
    const Node scores = operand(weights, "Softmax", 0);
    if (!scores || a.value.rank() < 2 || scores.rank() < 2 || weights != ops::softmax(scores, -1)) {
      return {};
    }
    if (Node found = attention(a, scores, Node())) return found;
    for (const size_t side : {0, 1}) {
      const Node mask = operand(scores, "Add", 1 - side);
      if (Node found = attention(a, operand(scores, "Add", side), mask)) return found;
      if (number_in(operand(scores, "Where", 2 - side)) != -INFINITY) continue;
      const Node condition = operand(scores, "Where", 0);
      return attention(a, operand(scores, "Where", 1 + side),
                       side == 0 ? condition : ops::logical_not(condition));
    }
    return {};
  }

 private:
  // An operand of the operator that gave x, if that is `op_type`.
  Node operand(const Node& x, Name op_type, size_t index) const {
    const auto found = x ? derivations_.find(x) : derivations_.end();
    if (found == derivations_.end() || found->second.op_type != op_type) return {};
    return index < found->second.operands.size() ? found->second.operands[index] : Node();
  }

  // The operand that stands beside this number.
  Node beside(const Node& x, Name op_type, double number) const {
    for (const size_t side : {0, 1}) {
      if (number_in(operand(x, op_type, side)) == number) return operand(x, op_type, 1 - side);
    }
    return {};
  }

  // x without the constants that multiply or divide it.
  Scaled unscaled(const Node& x) const {
    constexpr int most_factors = 4;
    Scaled scaled = {x};
    for (int factors = 0; factors < most_factors; ++factors) {
      Scaled next;
      if (const auto divisor = number_in(operand(scaled.base, "Div", 1))) {
        next = {operand(scaled.base, "Div", 0), 1 / *divisor};
      }
      for (const size_t side : {0, 1}) {
        const auto factor = number_in(operand(scaled.base, "Mul", side));
        if (factor) next = {operand(scaled.base, "Mul", 1 - side), *factor};
      }
      if (!next.base || next.base.shape() != x.shape() || !std::isnormal(next.factor)) break;
      scaled = {next.base, scaled.factor * next.factor};
    }
    return scaled;
  }

  bool is_multiple(const Node& y, const Node& x, double factor) const {
    const Scaled scaled = unscaled(y);
    return scaled.base == x && is_about(scaled.factor, factor, x.dtype());
  }

  bool is_power(const Node& y, const Node& x, int exponent) const {
    if (exponent == 1) return y == x;
    if (operand(y, "Pow", 0) == x) return number_in(operand(y, "Pow", 1)) == exponent;
    const Node a = operand(y, "Mul", 0);
    const Node b = operand(y, "Mul", 1);
    return (a == x && is_power(b, x, exponent - 1)) || (b == x && is_power(a, x, exponent - 1));
  }

  // sqrt(2 / pi) * (x + 0.044715 * x^3)
  bool is_gelu_cubic(const Node& y, const Node& x) const {
    const auto [sum, factor] = unscaled(y);
    if (!is_about(factor, std::numbers::sqrt2 * std::numbers::inv_sqrtpi, x.dtype())) return false;
    return std::ranges::any_of(std::array{0, 1}, [&, &terms = sum](size_t side) {
      const Scaled cubic = unscaled(operand(terms, "Add", 1 - side));
      return operand(terms, "Add", side) == x && is_power(cubic.base, x, 3) &&
             is_about(cubic.factor, 0.044715, x.dtype());
    });
  }

  // z / sqrt(mean(z^2) + eps), where z may be x - mean(x).
  Node normalized(const Node& z, const Node& root) const {
    const Node total = operand(root, "Sqrt", 0);
    const size_t side = number_in(operand(total, "Add", 0)) ? 0 : 1;
    const std::optional<double> eps = number_in(operand(total, "Add", side));
    const Node mean = operand(total, "Add", 1 - side);
    if (!z || !eps || !is_power(operand(mean, "ReduceMean", 0), z, 2) || mean.rank() != z.rank()) {
      return {};
    }
    Ints axes;
    for (int axis = 0; axis < z.rank(); ++axis) {
      if (mean.dim(axis) != z.dim(axis)) axes.push_back(axis);
    }
    if (axes.empty()) return {};
    const Node x = operand(z, "Sub", 0);
    const Node center = operand(z, "Sub", 1);
    if (x && operand(center, "ReduceMean", 0) == x && center.shape() == mean.shape()) {
      return ops::layernorm(x, axes, {}, {}, ops::number(*eps));
    }
    return axes == Ints{z.rank() - 1} ? ops::rmsnorm(z, {}, ops::number(*eps)) : Node();
  }

  Node attention(ops::Attention a, const Node& scores, const Node& mask) const {
    const auto [product, outer] = unscaled(scores);
    const auto [query, left] = unscaled(operand(product, "MatMul", 0));
    const auto [keys, right] = unscaled(operand(product, "MatMul", 1));
    if (!query || query.rank() < 2 || keys.rank() < 2) return {};
    if (mask && (is_integer(mask.dtype()) || !ops::broadcasts_to(mask.shape(), scores.shape()))) {
      return {};
    }
    a.query = query;
    a.key = ops::transposed(keys);
    a.mask = mask;
    a.scale = ops::number(outer * left * right);
    return ops::attention(a);
  }

  const NodeMap<Derivation>& derivations_;
};

}  // namespace

Node Idioms::recognise(Name op_type, const Nodes& operands, const Node& result) {
  const bool is_unchanged = std::ranges::count(operands, result) != 0;
  if (!is_float(result.dtype()) && op_type != "IsNaN") return result;
  if (is_unchanged || result.op() == Op::Const) return result;
  derivations_.try_emplace(result, Derivation{op_type, operands});
  const Matcher matcher(derivations_);
  Node found = matcher.attention(result);
  if (!found) found = matcher.normalized(result);
  if (!found) found = matcher.gated(result);
  // A constant in the idiom may have broadcast the result.
  return found && found.shape() == result.shape() && found.dtype() == result.dtype() ? found
                                                                                     : result;
}

}  // namespace tg::onnx
