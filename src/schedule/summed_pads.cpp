#include "schedule/summed_pads.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "ir/sym.h"
#include "ir/traverse.h"

namespace tg {
namespace {

// What a padding with zeros holds, and where.
struct Piece {
  Node inner;
  int64_t begin;
  int64_t end;
};

using Row = std::vector<Piece>;  // in order, and none overlaps another

std::optional<Piece> piece_in(const Node& pad) {
  if (pad.op() != Op::Pad || pad.arg(1) != 0) return std::nullopt;
  const Sym begin(pad.source(1));
  const Sym end = begin + pad.source(0).dim(pad.arg(0));
  const Sym& size = pad.dim(pad.arg(0));
  if (!begin.is_constant() || !end.is_constant() || !size.is_constant() || begin.constant() < 0 ||
      end.constant() > size.constant()) {
    return std::nullopt;
  }
  return Piece{pad.source(0), begin.constant(), end.constant()};
}

// As few rows as can hold the pieces.
std::vector<Row> rows_of(std::vector<Piece> pieces) {
  std::multimap<int64_t, Piece> by_begin;
  for (Piece& piece : pieces) by_begin.emplace(piece.begin, std::move(piece));
  std::vector<Row> rows;
  std::multimap<int64_t, size_t> by_end;
  for (auto& [begin, piece] : by_begin) {
    size_t row = rows.size();
    if (!by_end.empty() && by_end.begin()->first <= begin) {
      row = by_end.extract(by_end.begin()).mapped();
    } else {
      rows.emplace_back();
    }
    by_end.emplace(piece.end, row);
    rows[row].push_back(std::move(piece));
  }
  return rows;
}

// The row's pieces, with zeros in the gaps.
Nodes filled_in(const Row& row, const Node& sum, int64_t axis) {
  Nodes parts;
  int64_t done = 0;
  const auto fill_to = [&](int64_t end) {
    Shape gap = sum.shape();
    gap[axis] = end - done;
    if (end > done) parts.push_back(constant({sum.dtype(), 0}, std::move(gap)));
  };
  for (const Piece& piece : row) {
    fill_to(piece.begin);
    parts.push_back(piece.inner);
    done = piece.end;
  }
  fill_to(sum.dim(axis).constant());
  return parts;
}

// A null Node unless the terms have enough paddings.
Node joined(const Node& sum, const Nodes& terms, const std::function<Node(Nodes, int64_t)>& cat) {
  std::map<int64_t, std::vector<Piece>> by_axis;
  Nodes others;
  for (const Node& term : terms) {
    if (std::optional<Piece> piece = piece_in(term)) {
      by_axis[term.arg(0)].push_back(std::move(*piece));
    } else {
      others.push_back(term);
    }
  }
  if (terms.size() - others.size() < least_summed_pads) return {};
  for (auto& [axis, pieces] : by_axis) {
    for (const Row& row : rows_of(std::move(pieces))) {
      others.push_back(cat(filled_in(row, sum, axis), axis));
    }
  }
  // The zeros of the paddings would have turned a -0 into 0, and so does this one.
  Node total = constant({sum.dtype(), 0}, sum.shape());
  for (const Node& term : others) total = elementwise(Op::Add, {total, term});
  return total;
}

// The additions whose only use in the graph is as a term of another.
std::unordered_set<Node> partial_sums(const Nodes& order) {
  NodeMap<int> uses;
  for (const Node& node : order) {
    for (const Node& source : node.sources()) ++uses[source];
  }
  std::unordered_set<Node> partial;
  for (const Node& node : order) {
    for (const Node& source : node.sources()) {
      if (node.op() == Op::Add && source.op() == Op::Add && uses[source] == 1) {
        partial.insert(source);
      }
    }
  }
  return partial;
}

}  // namespace

Nodes join_summed_pads(const Nodes& roots, const std::function<Node(Nodes, int64_t)>& cat) {
  const Nodes order = topological_order(roots);
  const std::unordered_set<Node> partial = partial_sums(order);
  NodeMap<Node> rebuilt;
  const auto look_up = [&](Nodes nodes) {
    for (Node& node : nodes) node = rebuilt.at(node);
    return nodes;
  };
  const auto terms_of = [&](const Node& sum) {
    Nodes terms;
    for (Nodes open = sum.sources(); !open.empty();) {
      const Node next = std::move(open.back());
      open.pop_back();
      if (partial.contains(next)) {
        open.insert(open.end(), next.sources().begin(), next.sources().end());
      } else {
        terms.push_back(rebuilt.at(next));
      }
    }
    return terms;
  };
  for (const Node& node : order) {
    const bool whole_sum = node.op() == Op::Add && node.rank() > 0 && !partial.contains(node);
    const Node better = whole_sum ? joined(node, terms_of(node), cat) : Node();
    rebuilt.emplace(node, better ? better : with_sources(node, look_up(node.sources())));
  }
  return look_up(roots);
}

}  // namespace tg
