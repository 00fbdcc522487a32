#include "ops/einsum_formula.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/parsing.h"
#include "ir/sym.h"
#include "ops/shapes.h"

namespace tg::ops {

namespace {

// What the formula says of one tensor.
struct Subscripts {
  Ints letters;
  std::optional<size_t> ellipsis;  // how many letters stand before it

  // A letter is its own name, and the axes under an ellipsis are ..., -2, -1, which aligns them for
  // broadcasting.
  Ints names(int64_t unlettered) const {
    Ints all = letters;
    if (!ellipsis) return all;
    const Ints filling = axis_range(-unlettered, 0);
    all.insert(all.begin() + static_cast<int64_t>(*ellipsis), filling.begin(), filling.end());
    return all;
  }
};

struct Written {
  std::vector<Subscripts> operands;
  std::optional<Subscripts> result;
};

std::string describe(int64_t name) {
  return name < 0 ? "the ellipsis" : concat("subscript ", static_cast<char>(name));
}

Written read(std::string_view formula) {
  Written written = {.operands = {Subscripts()}, .result = {}};
  for (size_t at = 0; at < formula.size(); ++at) {
    Subscripts& current = written.result ? *written.result : written.operands.back();
    const std::string_view rest = formula.substr(at);
    if (is_letter(rest[0])) {
      current.letters.push_back(rest[0]);
    } else if (rest.starts_with("...") && !current.ellipsis) {
      current.ellipsis = current.letters.size();
      at += 2;
    } else if (rest.starts_with("->") && !written.result) {
      written.result = Subscripts();
      ++at;
    } else if (rest[0] == ',' && !written.result) {
      written.operands.emplace_back();
    } else if (rest[0] != ' ') {
      fail(Code::Argument, "the formula is malformed at position ", at, ": each operand, and the ",
           "result after one \"->\", has letters and at most one \"...\"");
    }
  }
  return written;
}

Ints names_of_axes(const Subscripts& subscripts, const Node& x, size_t position) {
  const int64_t unlettered = x.rank() - std::ssize(subscripts.letters);
  if (unlettered < 0 || (unlettered > 0 && !subscripts.ellipsis)) {
    fail(Code::Shape, "operand ", position, " has the shape ", x.shape(), ", but ",
         subscripts.letters.size(), " subscripts");
  }
  return subscripts.names(unlettered);
}

struct Use {
  Sym size = 1;
  int64_t count = 0;
};
using Uses = std::map<int64_t, Use>;  // by name

// A size of 1 broadcasts between operands, but a diagonal needs a square.
void note_uses(Uses& uses, const Ints& names, const Node& x) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Sym& size = x.dim(axis);
    const Sym& first = x.dim(std::ranges::find(names, names[axis]) - names.begin());
    Use& use = uses[names[axis]];
    if (first != size || (size != 1 && use.size != 1 && size != use.size)) {
      fail(Code::Shape, describe(names[axis]), " has the sizes ", first != size ? first : use.size,
           " and ", size);
    }
    if (size != 1) use.size = size;
    ++use.count;
  }
}

// The ellipsis, and then the letters that stand once, in alphabetical order.
Subscripts implied_result(const Uses& uses) {
  Subscripts result = {.letters = {}, .ellipsis = 0};
  for (const auto& [name, use] : uses) {
    if (name > 0 && use.count == 1) result.letters.push_back(name);
  }
  return result;
}

}  // namespace

EinsumFormula parse_einsum(std::string_view formula, std::span<const Node> operands) {
  const Written written = read(formula);
  if (written.operands.size() != operands.size()) {
    fail(Code::Argument, "the formula has ", written.operands.size(), " operands, but ",
         operands.size(), " were given");
  }
  EinsumFormula parsed;
  Uses uses;
  for (size_t i = 0; i < operands.size(); ++i) {
    parsed.operands.push_back(names_of_axes(written.operands[i], operands[i], i));
    note_uses(uses, parsed.operands.back(), operands[i]);
  }

  std::map<int64_t, int64_t> labels;
  const auto label_of = [&](int64_t name) {
    const auto [entry, is_new] = labels.emplace(name, std::ssize(labels));
    if (is_new) parsed.sizes.push_back(uses.at(name).size);
    return entry->second;
  };
  const int64_t unlettered = std::distance(uses.begin(), uses.lower_bound(0));
  for (const int64_t name : written.result.value_or(implied_result(uses)).names(unlettered)) {
    if (!uses.contains(name)) fail(Code::Argument, "no operand has the result's ", describe(name));
    if (labels.contains(name)) fail(Code::Argument, "the result has ", describe(name), " twice");
    label_of(name);
    ++parsed.result_rank;
  }
  for (Ints& names : parsed.operands) std::ranges::transform(names, names.begin(), label_of);
  return parsed;
}

}  // namespace tg::ops
