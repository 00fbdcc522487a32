// Quotients and remainders of sizes and indices. Reshapes make many, and nearly all of them cancel.
#include <algorithm>
#include <numeric>
#include <optional>

#include "base/checked.h"
#include "ir/monomial.h"
#include "ir/sym.h"

namespace tg {
namespace {

struct Division {
  Sym quotient;
  Sym remainder;
};

bool is_atom(const Sym& value, Op op) {
  return value.constant() == 0 && value.terms().size() == 1 && value.terms()[0].coefficient == 1 &&
         value.terms()[0].atom.op() == op;
}

std::optional<Sym> divide_term(const Sym::Term& term, const Sym::Term& divisor) {
  if (floor_mod(term.coefficient, divisor.coefficient) != 0) return std::nullopt;
  Nodes factors = factors_of(term.atom);
  for (const Node& factor : factors_of(divisor.atom)) {
    const auto found = std::ranges::find(factors, factor);
    if (found == factors.end()) return std::nullopt;
    factors.erase(found);
  }
  return monomial(std::move(factors), floor_div(term.coefficient, divisor.coefficient));
}

// Writes a as quotient * b + remainder, moving to the quotient what divides exactly.
Division split_multiples(const Sym& a, const Sym& b) {
  if (b.is_constant()) {
    std::vector<Sym::Term> whole;
    std::vector<Sym::Term> rest;
    for (const auto& [atom, coefficient] : a.terms()) {
      if (coefficient % b.constant() == 0) {
        whole.push_back({atom, coefficient / b.constant()});
      } else {
        rest.push_back({atom, coefficient});
      }
    }
    return {Sym(std::move(whole), floor_div(a.constant(), b.constant())),
            Sym(std::move(rest), floor_mod(a.constant(), b.constant()))};
  }
  const Sym::Term& leading = *std::ranges::max_element(
      b.terms(), {}, [](const Sym::Term& term) { return factors_of(term.atom).size(); });
  Division result = {0, a};
  for (const Sym::Term& term : a.terms()) {
    const std::optional<Sym> part = divide_term(term, leading);
    if (!part) continue;
    Sym rest = plain_sum(result.remainder, *part * b, -1);
    if (rest.terms().size() >= result.remainder.terms().size()) continue;
    result = {plain_sum(result.quotient, *part, 1), std::move(rest)};
  }
  return result;
}

bool is_digit(const Sym& value, const Sym& base) {
  return always_le(0, value) && always_le(value + 1, base);
}

Division unsimplified(const Sym& a, const Sym& b) {
  return {Sym(elementwise(Op::FloorDiv, {a.node(), b.node()})),
          Sym(elementwise(Op::Mod, {a.node(), b.node()}))};
}

Division divide(const Sym& a, const Sym& b);

// For a positive constant b, which divides no coefficient of a.
Division divide_by_constant(const Sym& a, int64_t b) {
  const Range range = a.range();
  const int64_t low = floor_div(range.min, b);
  if (low == floor_div(range.max, b)) return {low, a - checked_mul(low, b)};
  // With a = high * g + digit and g a factor of b, the digit can't reach the quotient.
  Ints factors;
  for (const Sym::Term& term : a.terms()) factors.push_back(std::gcd(term.coefficient, b));
  std::ranges::sort(factors, std::greater());
  for (const int64_t factor : factors) {
    if (factor == 1) break;
    const auto [high, digit] = split_multiples(a, factor);
    if (!is_digit(digit, factor)) continue;
    const Division inner = divide(high, b / factor);
    return {inner.quotient, plain_sum(digit, inner.remainder, factor)};
  }
  Division result = unsimplified(a, b);
  if (is_atom(a, Op::FloorDiv) || is_atom(a, Op::Mod)) {
    const Node& atom = a.terms()[0].atom;
    const Sym x(atom.source(0));
    const Sym n(atom.source(1));
    if (!n.is_constant() || n.constant() <= 0) return result;
    if (atom.op() == Op::FloorDiv) {
      result.quotient = x / (n * b);
    } else if (n.constant() % b == 0) {
      const Division inner = divide(x, b);
      return {inner.quotient % (n.constant() / b), inner.remainder};
    }
  }
  return result;
}

Division divide(const Sym& a, const Sym& b) {
  if (b.is_constant() && (a.is_constant() || b.constant() == 0)) {
    return {floor_div(a.constant(), b.constant()), floor_mod(a.constant(), b.constant())};
  }
  // A size that may be 0 counts as positive: nothing is indexed when it is 0.
  if (b.min() < 0) return unsimplified(a, b);
  const auto [whole, rest] = split_multiples(a, b);
  if (rest == 0 || is_digit(rest, b)) return {whole, rest};
  const Division part =
      b.is_constant() ? divide_by_constant(rest, b.constant()) : unsimplified(rest, b);
  return {whole + part.quotient, part.remainder};
}

bool contains(const Sym& sum, const Sym& part) {
  return !part.is_constant() && std::ranges::all_of(part.terms(), [&](const Sym::Term& term) {
    return coefficient_of(sum, term.atom) == term.coefficient;
  });
}

// Looking into a remainder makes several sums, each of which looks into the remainders within it.
// So the time grows exponentially with the depth, while reshapes nest only a few.
struct Nesting {
  static constexpr int deepest = 4;
  static inline thread_local int depth = 0;

  Nesting() { ++depth; }
  ~Nesting() { --depth; }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
};

// The sum without `term`, which is a multiple of x % n, if it also holds the matching x / n.
std::optional<Sym> recombine_term(const Sym& sum, const Sym::Term& term) {
  const Nesting nesting;
  const Sym x(term.atom.source(0));
  const Sym n(term.atom.source(1));
  if (n.min() < 0) return std::nullopt;
  const Sym quotient = x / n;
  const auto replace = [&](const Sym& high, const Sym& whole) {
    const Sym without = plain_sum(plain_sum(sum, high, -1), Sym(term.atom), -term.coefficient);
    return plain_sum(without, whole, term.coefficient);
  };
  if (const Sym high = quotient * n * term.coefficient; contains(sum, high))
    return replace(high, x);
  for (const Sym::Term& other : sum.terms()) {
    if (other.atom.op() != Op::Mod || Sym(other.atom.source(0)) != quotient) continue;
    const Sym high = Sym(other.atom) * n * term.coefficient;
    if (contains(sum, high)) return replace(high, x % (n * Sym(other.atom.source(1))));
  }
  return std::nullopt;
}

}  // namespace

Sym recombine(Sym sum) {
  for (size_t i = 0; i < sum.terms().size() && sum.terms().size() > 1; ++i) {
    if (sum.terms()[i].atom.op() != Op::Mod || Nesting::depth == Nesting::deepest) continue;
    if (std::optional<Sym> simpler = recombine_term(sum, sum.terms()[i])) {
      return recombine(std::move(*simpler));
    }
  }
  return sum;
}

Sym operator/(const Sym& a, const Sym& b) { return b == 1 ? a : divide(a, b).quotient; }
Sym operator%(const Sym& a, const Sym& b) { return b == 1 ? 0 : divide(a, b).remainder; }

Sym ceil_div(const Sym& a, const Sym& b) {
  return a.is_constant() ? (a - 1) / b + 1 : (a + (b - 1)) / b;
}

}  // namespace tg
