// An einops formula, as a reshape, a permutation and another reshape.
#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/scanner.h"
#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::ops {

namespace {

constexpr std::string_view ellipsis = "...";

// The names of an axis's factors, the outermost first. An axis of size 1 may have none.
using Group = std::vector<std::string>;
// One side of a formula, with a group for each axis.
using Side = std::vector<Group>;
using Sizes = std::map<std::string, int64_t>;

// Adds the next name to the group, or the names of the axes that an ellipsis stands for.
void read_factor(Scanner& scanner, const Group& unnamed, Group& group) {
  if (scanner.take(ellipsis)) {
    group.insert(group.end(), unnamed.begin(), unnamed.end());
  } else if (const std::optional<int64_t> size = scanner.take_integer()) {
    if (*size != 1) fail(Code::Argument, "an axis without a name must have size 1, not ", *size);
  } else if (const std::string_view name = scanner.take_name(); !name.empty()) {
    group.emplace_back(name);
  } else {
    scanner.expected("an axis");
  }
  if (group.size() > max_rank) fail(Code::Shape, "the formula has over ", max_rank, " axes");
}

Side read_side(Scanner& scanner, const Group& unnamed) {
  Side side;
  while (!scanner.at_end() && !scanner.sees("->")) {
    if (scanner.take(ellipsis)) {
      for (const std::string& name : unnamed) side.push_back({name});
    } else if (scanner.take("(")) {
      side.emplace_back();
      while (!scanner.take(")")) read_factor(scanner, unnamed, side.back());
    } else {
      read_factor(scanner, unnamed, side.emplace_back());
    }
    if (side.size() > max_rank) fail(Code::Shape, "the formula has over ", max_rank, " axes");
  }
  return side;
}

size_t count_ellipses(std::string_view text) {
  return std::ranges::count(text, '.') / ellipsis.size();
}

// Names, which no user's can equal, for the axes that the formula's ellipsis stands for.
Group unnamed_axes(std::string_view formula, int rank) {
  const std::string_view left = formula.substr(0, formula.find("->"));
  const size_t on_left = count_ellipses(left);
  if (on_left > 1 || count_ellipses(formula) != 2 * on_left) {
    fail(Code::Argument, "an ellipsis must stand once on each side of the formula, or on neither");
  }
  const std::string_view before = left.substr(0, left.find(ellipsis));
  if (on_left == 1 && std::ranges::count(before, '(') > std::ranges::count(before, ')')) {
    fail(Code::Argument, "an ellipsis must not stand in parentheses on the left of the formula");
  }
  Scanner scanner(formula, "the formula");
  Group unnamed;
  for (auto axis = std::ssize(read_side(scanner, {})); on_left == 1 && axis < rank; ++axis) {
    unnamed.push_back(concat(ellipsis, axis));
  }
  return unnamed;
}

Sizes read_sizes(std::string_view text) {
  Scanner scanner(text, "the sizes");
  Sizes sizes;
  while (!scanner.at_end()) {
    const std::string_view name = scanner.take_name();
    if (name.empty() || !scanner.take("=")) scanner.expected("name=size");
    const std::optional<int64_t> size = scanner.take_integer();
    if (!size) scanner.expected("a size");
    if (*size < 0) fail(Code::Argument, "the size of ", name, ", ", *size, ", is negative");
    if (!sizes.emplace(name, *size).second) fail(Code::Argument, name, " is given two sizes");
  }
  return sizes;
}

Group names_of(const Side& side) {
  Group names;
  for (const Group& group : side) {
    for (const std::string& name : group) {
      if (std::ranges::count(names, name) > 0) {
        fail(Code::Argument, "axis ", name, " stands twice on one side of the formula");
      }
      names.push_back(name);
    }
  }
  return names;
}

// Each name's place among `others`.
Ints places_among(const Group& names, const Group& others) {
  Ints places;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(others, name);
    if (found == others.end()) fail(Code::Argument, "axis ", name, " is on only one side");
    places.push_back(found - others.begin());
  }
  return places;
}

Shape factors_of(const Sym& size, const Group& group, const Sizes& given) {
  Shape factors;
  for (const std::string& name : group) {
    factors.emplace_back(given.contains(name) ? given.at(name) : -1);
  }
  if (std::ranges::count(factors, Sym(-1)) > 1) {
    fail(Code::Argument, "all but one of (", join(group, " "), ") need a size");
  }
  return reshape(prim::zeros({size}, DType::Bool), factors).shape();
}

}  // namespace

Node rearrange(const Node& x, std::string_view formula, std::string_view sizes) {
  const Group unnamed = unnamed_axes(formula, x.rank());
  Scanner scanner(formula, "the formula");
  const Side from = read_side(scanner, unnamed);
  if (!scanner.take("->")) scanner.expected("->");
  const Side to = read_side(scanner, unnamed);
  if (!scanner.at_end()) scanner.expected("an axis");

  const Group names = names_of(from);
  const Group new_names = names_of(to);
  places_among(names, new_names);
  const Ints order = places_among(new_names, names);
  const Sizes given = read_sizes(sizes);
  for (const auto& [name, size] : given) {
    if (std::ranges::count(names, name) == 0) {
      fail(Code::Argument, "the formula has no axis ", name);
    }
  }
  if (std::ssize(from) != x.rank()) {
    fail(Code::Shape, "the formula takes ", from.size(), " axes, but the shape is ", x.shape());
  }

  Shape apart;
  for (int axis = 0; axis < x.rank(); ++axis) {
    for (const Sym& size : factors_of(x.dim(axis), from[axis], given)) apart.push_back(size);
  }
  const Node ordered = prim::permute(reshape(x, apart), order);
  Shape merged;
  auto factor = ordered.shape().begin();
  for (const Group& group : to) {
    merged.push_back(numel(Shape(factor, factor + std::ssize(group))));
    factor += std::ssize(group);
  }
  return prim::reshape(ordered, merged);
}

}  // namespace tg::ops
