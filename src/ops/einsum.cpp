// Sums of products in Einstein's notation, as a series of contractions of two operands each.
#include <algorithm>
#include <cmath>

#include "ops/algebra.h"
#include "ops/einsum_formula.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// The next pair is chosen among this many terms, so that planning is linear in their number.
constexpr size_t most_candidates = 24;

struct Term {
  Node value;
  Ints labels;  // one for each axis, ascending

  bool has(int64_t label) const { return std::ranges::binary_search(labels, label); }
};

// Leaves out axes of size 1, which is how they broadcast, and takes the diagonal of axes that share
// a label.
Term term_of(const Node& x, const Ints& labels) {
  Shape shape;
  Ints kept;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) == 1) continue;
    shape.push_back(x.dim(axis));
    kept.push_back(labels[axis]);
  }
  Ints distinct = kept;
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  if (distinct.size() == kept.size()) {
    Ints order;
    for (const int64_t label : distinct) {
      order.push_back(std::ranges::find(kept, label) - kept.begin());
    }
    return {prim::permute(prim::reshape(x, shape), order), distinct};
  }
  const Shape steps = row_major_strides(shape);
  Shape sizes(distinct.size());
  Shape strides(distinct.size());
  for (size_t axis = 0; axis < kept.size(); ++axis) {
    const auto place = std::ranges::find(distinct, kept[axis]) - distinct.begin();
    sizes[place] = shape[axis];
    strides[place] = strides[place] + steps[axis];
  }
  return {strided(x, sizes, 0, strides), distinct};
}

class Product {
 public:
  Product(const EinsumFormula& formula, std::vector<Term> terms)
      : sizes_(formula.sizes), terms_(std::move(terms)), uses_(sizes_.size()) {
    std::fill_n(uses_.begin(), formula.result_rank, 1);
    for (const Term& term : terms_) count_uses(term, 1);
  }

  // Its axes are the result's, but for those of size 1.
  Node evaluate() {
    for (Term& term : terms_) sum_lone_axes(term);
    while (terms_.size() > 1) {
      const auto [first, second] = best_pair();
      Term joined = contract(terms_[first], terms_[second]);
      count_uses(terms_[first], -1);
      count_uses(terms_[second], -1);
      count_uses(joined, 1);
      terms_[first] = std::move(joined);
      terms_.erase(terms_.begin() + static_cast<int64_t>(second));
    }
    return terms_[0].value;
  }

 private:
  void count_uses(const Term& term, int change) {
    for (const int64_t label : term.labels) uses_[label] += change;
  }

  void sum_lone_axes(Term& term) const {
    const auto is_lone = [&](int64_t label) { return uses_[label] == 1; };
    Ints axes;
    for (int axis = 0; axis < term.value.rank(); ++axis) {
      if (is_lone(term.labels[axis])) axes.push_back(axis);
    }
    term.value = drop_unless_kept(prim::reduce(Op::Add, term.value, axes), axes, false);
    std::erase_if(term.labels, is_lone);
  }

  // The labels of the two that the result or another term needs.
  Ints surviving(const Term& a, const Term& b) const {
    Ints labels;
    std::ranges::set_union(a.labels, b.labels, std::back_inserter(labels));
    std::erase_if(labels,
                  [&](int64_t label) { return uses_[label] == 2 && a.has(label) && b.has(label); });
    return labels;
  }

  double elements(const Ints& labels) const {
    double count = 1;
    for (const int64_t label : labels) count *= static_cast<double>(sizes_[label].max());
    return count;
  }

  // Greedily, the two whose product leaves the fewest elements in all.
  std::pair<size_t, size_t> best_pair() const {
    const size_t start = terms_.size() - std::min(terms_.size(), most_candidates);
    std::pair best = {start, start + 1};
    double least = INFINITY;
    for (size_t i = start; i < terms_.size(); ++i) {
      for (size_t j = i + 1; j < terms_.size(); ++j) {
        const double growth = elements(surviving(terms_[i], terms_[j])) -
                              elements(terms_[i].labels) - elements(terms_[j].labels);
        if (growth < least) best = {i, j};
        least = std::min(least, growth);
      }
    }
    return best;
  }

  Term contract(const Term& a, const Term& b) const {
    const Ints kept = surviving(a, b);
    Shape shape;
    for (const int64_t label : kept) shape.push_back(sizes_[label]);
    check_shape(shape);
    // Op::Contract numbers its result's axes first, and then those that it sums.
    Ints order = kept;
    std::ranges::set_difference(a.labels, kept, std::back_inserter(order));
    const auto renumbered = [&](Ints labels) {
      for (int64_t& label : labels) label = std::ranges::find(order, label) - order.begin();
      return labels;
    };
    return {prim::contract(a.value, renumbered(a.labels), b.value, renumbered(b.labels), shape),
            kept};
  }

  Shape sizes_;
  std::vector<Term> terms_;
  Ints uses_;  // for each label, the terms that have it, and the result as one more
};

}  // namespace

Node einsum(std::string_view formula, std::span<const Node> operands) {
  const EinsumFormula parsed = parse_einsum(formula, operands);
  const Shape shape(parsed.sizes.begin(), parsed.sizes.begin() + parsed.result_rank);
  check_shape(shape);

  DType dtype = operands[0].dtype();
  for (const Node& x : operands) dtype = promote(dtype, x.dtype());
  if (operands.size() > 1) refuse_bool(dtype);
  if (operands.size() == 1 && parsed.sizes.size() > shape.size()) dtype = sum_dtype(dtype);

  std::vector<Term> terms;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Node x = prim::cast(operands[i], working_dtype(dtype));
    terms.push_back(term_of(x, parsed.operands[i]));
  }
  return prim::reshape(prim::cast(Product(parsed, std::move(terms)).evaluate(), dtype), shape);
}

}  // namespace tg::ops
