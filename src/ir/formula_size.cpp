#include "ir/formula_size.h"

#include <algorithm>

namespace tg {
namespace {

constexpr int most_levels = 256;
constexpr int most_nodes = 1 << 16;

bool fits(const Node& formula, int levels, int& nodes) {
  return levels > 0 && --nodes >= 0 &&
         std::ranges::all_of(formula.sources(),
                             [&](const Node& source) { return fits(source, levels - 1, nodes); });
}

}  // namespace

bool is_too_intricate(const Sym& size) {
  int nodes = most_nodes;
  return !std::ranges::all_of(
      size.terms(), [&](const Sym::Term& term) { return fits(term.atom, most_levels, nodes); });
}

}  // namespace tg
