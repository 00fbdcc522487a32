// Sums and products in canonical form, and what can be proved about them.
#include "ir/sym.h"

#include <algorithm>

#include "base/checked.h"
#include "ir/monomial.h"
#include "ir/range.h"
#include "ir/variable.h"

namespace tg {
namespace {

// Each level of a proof replaces one atom by a bound. Indices seldom need more than three.
constexpr int proof_depth = 6;
// Multiplying out can double a formula at each step. An index has a handful of terms, each of a few
// factors. Arithmetic on values is left as it is past the first limit, and a size past the second
// is refused.
constexpr size_t largest_expansion = 128;
constexpr size_t largest_product = 1 << 16;

// The number of factors in all the terms of a * b.
size_t expansion_size(const Sym& a, const Sym& b) {
  const auto factors = [](const Sym& sum) {
    size_t count = 0;
    for (const Sym::Term& term : sum.terms()) count += factors_of(term.atom).size();
    return count;
  };
  if (a.is_constant() || b.is_constant()) return 0;
  return factors(a) * (b.terms().size() + 1) + factors(b) * (a.terms().size() + 1);
}

bool atom_before(const Node& a, const Node& b) { return a.hash() < b.hash(); }

// The values that `atom` never exceeds, or if `upper` is false, never falls below.
std::vector<Sym> symbolic_bounds(const Node& atom, bool upper) {
  if (atom.op() == (upper ? Op::Min : Op::Max)) return {Sym(atom.source(0)), Sym(atom.source(1))};
  if (upper && atom.op() == Op::Axis) return {Sym(atom.source(0)) - 1};
  if (upper && atom.op() == Op::Mod && atom.source(1).range().min >= 0) {
    return {Sym(atom.source(1)) - 1};
  }
  return {};
}

bool never_negative(const Sym& value, int depth);

// A product of sizes such as (h - 2) * (w - 2) is held multiplied out, and the ranges of its terms
// reach below 0. But if it grows with one factor, it is least where that factor is.
bool never_negative_product(const Sym& value, int depth) {
  const auto is_product = [](const Sym::Term& term) { return term.atom.op() == Op::Mul; };
  const auto product = std::ranges::find_if(value.terms(), is_product);
  if (product == value.terms().end() || value.axes() != 0) return false;
  const Node factor = product->atom.source(1);
  Sym slope = 0;
  Sym rest = value;
  for (const auto& [atom, coefficient] : value.terms()) {
    Nodes others = factors_of(atom);
    const auto found = std::ranges::find(others, factor);
    if (found == others.end()) continue;
    others.erase(found);
    slope = plain_sum(slope, monomial(std::move(others), 1), coefficient);
    rest = plain_sum(rest, Sym(atom), -coefficient);
  }
  return factor.range().min >= 0 && never_negative(slope, depth) &&
         never_negative(plain_sum(rest, slope, factor.range().min), depth);
}

bool never_negative(const Sym& value, int depth) {
  const Range range = value.range();
  if (range.min >= 0) return true;
  if (range.max < 0 || depth == 0 || !is_bounded(range)) return false;
  if (never_negative_product(value, depth - 1)) return true;
  for (const Sym::Term& term : value.terms()) {
    const Nodes factors = factors_of(term.atom);
    for (size_t i = 0; i < factors.size(); ++i) {
      const std::vector<Sym> bounds = symbolic_bounds(factors[i], term.coefficient < 0);
      if (std::ranges::all_of(bounds, &Sym::is_constant)) continue;  // the range knew that
      Nodes others = factors;
      others.erase(others.begin() + static_cast<ptrdiff_t>(i));
      const Sym weight = monomial(others, 1);
      if (weight.min() < 0) continue;
      return std::ranges::any_of(bounds, [&](const Sym& bound) {
        return never_negative(value + weight * term.coefficient * (bound - Sym(factors[i])),
                              depth - 1);
      });
    }
  }
  return false;
}

// Whether the node is small enough that no sum of a few like it overflows.
bool is_index(const Node& node) {
  constexpr int64_t limit = int64_t{1} << 56;
  return node.range().min > -limit && node.range().max < limit;
}

Sym extreme(Op op, const Sym& a, const Sym& b) {
  // Of two that are equal, a formula is kept rather than a number, so that it can still cancel.
  if (a.is_constant() && !b.is_constant()) return extreme(op, b, a);
  if (op == Op::Min ? always_le(a, b) : always_le(b, a)) return a;
  if (op == Op::Min ? always_le(b, a) : always_le(a, b)) return b;
  // max(max(x, y) + c, b) is max(x + c, b) if b covers y + c. So repeated clamps stay one.
  if (a.terms().size() == 1 && a.terms()[0].coefficient == 1 && a.terms()[0].atom.op() == op &&
      is_bounded(a.range())) {
    const Node& inner = a.terms()[0].atom;
    for (size_t i = 0; i < 2 && is_index(inner.source(0)) && is_index(inner.source(1)); ++i) {
      const Sym covered = Sym(inner.source(i)) + a.constant();
      if (op == Op::Min ? always_le(b, covered) : always_le(covered, b)) {
        return extreme(op, Sym(inner.source(1 - i)) + a.constant(), b);
      }
    }
  }
  Nodes sources = {a.node(), b.node()};
  std::ranges::sort(sources, atom_before);
  return Sym(elementwise(op, std::move(sources)));
}

Node canonical_comparison(const Node& node) {
  const Sym a(node.source(0));
  const Sym b(node.source(1));
  const int64_t gap = node.op() == Op::Lt ? 1 : 0;
  if (always_le(a + gap, b)) return boolean(true);
  return always_le(b + (1 - gap), a) ? boolean(false) : node;
}

Node canonical_arithmetic(const Node& node) {
  const auto of = [&](size_t index) { return Sym(node.source(index)); };
  switch (node.op()) {
    case Op::Neg: return (0 - of(0)).node();
    case Op::Add: return (of(0) + of(1)).node();
    case Op::Sub: return (of(0) - of(1)).node();
    case Op::Mul:
      return expansion_size(of(0), of(1)) > largest_expansion ? node : (of(0) * of(1)).node();
    case Op::FloorDiv: return (of(0) / of(1)).node();
    case Op::Mod: return (of(0) % of(1)).node();
    case Op::Max: return max(of(0), of(1)).node();
    case Op::Min: return min(of(0), of(1)).node();
    default: return node;
  }
}

std::string atom_text(const Node& atom) {
  const auto operand = [&](size_t index) {
    const Sym value(atom.source(index));
    const bool simple = value.is_constant() || atom.source(index).op() == Op::Var ||
                        atom.source(index).op() == Op::Axis;
    return simple ? to_string(value) : concat("(", value, ")");
  };
  switch (atom.op()) {
    case Op::Var: return atom.name().empty() ? concat("s", variable_id(atom)) : atom.name();
    case Op::Axis: return concat("i", atom.arg(0));
    case Op::Mul: return concat(operand(0), "*", operand(1));
    case Op::FloorDiv: return concat("(", operand(0), "/", operand(1), ")");
    case Op::Mod: return concat("(", operand(0), "%", operand(1), ")");
    case Op::Max:
    case Op::Min:
      return concat(atom.op(), "(", Sym(atom.source(0)), ", ", Sym(atom.source(1)), ")");
    default: return concat(atom.op(), "(...)");
  }
}

}  // namespace

Sym::Sym(const Node& node) {
  if (node.op() == Op::Const) {
    constant_ = node.arg(0);
  } else if (node.op() == Op::Linear) {
    terms_.reserve(node.sources().size());
    for (size_t i = 0; i < node.sources().size(); ++i) {
      terms_.push_back({node.source(i), node.arg(i)});
    }
    constant_ = node.args().back();
  } else {
    terms_.push_back({node, 1});
  }
}

Sym::Sym(std::vector<Term> terms, int64_t constant) : constant_(constant) {
  std::ranges::sort(terms, atom_before, &Term::atom);
  terms_.reserve(terms.size());
  for (Term& term : terms) {
    if (!terms_.empty() && terms_.back().atom == term.atom) {
      terms_.back().coefficient = checked_add(terms_.back().coefficient, term.coefficient);
    } else {
      terms_.push_back(std::move(term));
    }
  }
  std::erase_if(terms_, [](const Term& term) { return term.coefficient == 0; });
}

Range Sym::range() const {
  if (constant_ == 0 && terms_.size() == 1 && terms_[0].coefficient == 1) {
    return terms_[0].atom.range();
  }
  Range sum = {constant_, constant_};
  for (const Term& term : terms_) {
    sum = sum + term.atom.range() * Range{term.coefficient, term.coefficient};
  }
  return sum;
}

uint64_t Sym::axes() const {
  uint64_t axes = 0;
  for (const Term& term : terms_) axes |= term.atom.axes();
  return axes;
}

Node Sym::node() const {
  if (terms_.empty()) return tg::constant({DType::Int64, constant_});
  if (terms_.size() == 1 && terms_[0].coefficient == 1 && constant_ == 0) return terms_[0].atom;
  NodeFields fields = {.op = Op::Linear, .dtype = DType::Int64};
  for (const Term& term : terms_) {
    fields.sources.push_back(term.atom);
    fields.args.push_back(term.coefficient);
  }
  fields.args.push_back(constant_);
  return Node(std::move(fields));
}

Nodes factors_of(const Node& atom) {
  Nodes factors;
  Node rest = atom;
  while (rest.op() == Op::Mul) {
    factors.push_back(rest.source(1));
    rest = rest.source(0);
  }
  factors.push_back(rest);
  return factors;
}

Sym monomial(Nodes factors, int64_t coefficient) {
  if (factors.empty()) return coefficient;
  std::ranges::sort(factors, atom_before);
  Node product = factors[0];
  for (size_t i = 1; i < factors.size(); ++i) product = elementwise(Op::Mul, {product, factors[i]});
  return {{{product, coefficient}}, 0};
}

Sym plain_sum(const Sym& a, const Sym& b, int64_t times) {
  const int64_t constant = checked_add(a.constant(), checked_mul(b.constant(), times));
  if (a.is_constant() && b.is_constant()) return constant;
  std::vector<Sym::Term> terms = a.terms();
  for (const Sym::Term& term : b.terms()) {
    terms.push_back({term.atom, checked_mul(term.coefficient, times)});
  }
  return {std::move(terms), constant};
}

Sym operator+(const Sym& a, const Sym& b) { return recombine(plain_sum(a, b, 1)); }
Sym operator-(const Sym& a, const Sym& b) { return recombine(plain_sum(a, b, -1)); }

Sym operator*(const Sym& a, const Sym& b) {
  if (a.is_constant()) return plain_sum(0, b, a.constant());
  if (b.is_constant()) return plain_sum(0, a, b.constant());
  if (expansion_size(a, b) > largest_product) {
    fail(Code::Shape, "a formula for a size or an index is too intricate");
  }
  const Sym scaled = plain_sum(0, a, b.constant());
  std::vector<Sym::Term> terms = scaled.terms();
  for (const Sym::Term& right : b.terms()) {
    terms.push_back({right.atom, checked_mul(right.coefficient, a.constant())});
    for (const Sym::Term& left : a.terms()) {
      Nodes factors = factors_of(left.atom);
      for (const Node& factor : factors_of(right.atom)) factors.push_back(factor);
      const int64_t coefficient = checked_mul(left.coefficient, right.coefficient);
      terms.push_back(monomial(std::move(factors), coefficient).terms()[0]);
    }
  }
  return {std::move(terms), scaled.constant()};
}

bool always_le(const Sym& a, const Sym& b) {
  const Range left = a.range();
  const Range right = b.range();
  if (left.max <= right.min || a == b) return true;
  if (left.min > right.max || a.is_constant() + b.is_constant() == 2) return false;
  if (!is_bounded(right + left * Range{-1, -1})) return false;
  return never_negative(plain_sum(b, a, -1), proof_depth);
}

Sym min(const Sym& a, const Sym& b) { return extreme(Op::Min, a, b); }
Sym max(const Sym& a, const Sym& b) { return extreme(Op::Max, a, b); }

Node canonical(const Node& node) {
  if (node.rank() != 0 || node.device() != no_device) return node;
  const auto is_constant = [&](size_t index) { return node.source(index).op() == Op::Const; };
  const auto on_indices = [&] { return std::ranges::all_of(node.sources(), is_index); };
  switch (node.op()) {
    case Op::Linear: {
      Sym sum = node.args().back();
      for (size_t i = 0; i < node.sources().size(); ++i) {
        sum = plain_sum(sum, Sym(node.source(i)), node.arg(i));
      }
      return recombine(sum).node();
    }
    case Op::Lt:
    case Op::Le: return on_indices() ? canonical_comparison(node) : node;
    case Op::And:
      for (size_t i = 0; i < 2 && node.dtype() == DType::Bool; ++i) {
        if (is_constant(i)) return node.source(node.source(i).arg(0) != 0 ? 1 - i : i);
      }
      return node;
    case Op::Where: return is_constant(0) ? node.source(node.source(0).arg(0) != 0 ? 1 : 2) : node;
    case Op::Load:
      return is_constant(0) && node.source(0).arg(0) == 0 ? constant({node.dtype(), 0}) : node;
    default:
      if (!is_elementwise(node.op()) || node.dtype() != DType::Int64 || !on_indices()) return node;
      return node.op() != Op::Mul || is_index(node) ? canonical_arithmetic(node) : node;
  }
}

int64_t coefficient_of(const Sym& sum, const Node& atom) {
  const auto found = std::ranges::find(sum.terms(), atom, &Sym::Term::atom);
  return found == sum.terms().end() ? 0 : found->coefficient;
}

Sym numel(const Shape& shape) {
  if (std::ranges::find(shape, Sym(0)) != shape.end()) return 0;
  Sym count = 1;
  for (const Sym& size : shape) count = count * size;
  return count;
}

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t i = shape.size(); i-- > 1;) strides[i - 1] = strides[i] * shape[i];
  return strides;
}

std::string to_string(const Sym& value) {
  std::string text;
  const auto add = [&](int64_t number, const std::string& atom) {
    std::string digits = concat(number);
    if (number < 0) digits.erase(0, 1);
    text += text.empty() ? (number < 0 ? "-" : "") : (number < 0 ? " - " : " + ");
    text += atom.empty() ? digits : (digits == "1" ? atom : concat(digits, "*", atom));
  };
  for (const Sym::Term& term : value.terms()) add(term.coefficient, atom_text(term.atom));
  if (value.constant() != 0 || text.empty()) add(value.constant(), "");
  return text;
}

std::string to_string(const Shape& shape) { return concat("(", join(shape), ")"); }

}  // namespace tg
