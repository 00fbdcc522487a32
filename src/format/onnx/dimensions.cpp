#include "format/onnx/dimensions.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/checked.h"
#include "base/utf8.h"
#include "format/onnx/source.h"
#include "ir/variable.h"
#include "ops/ops.h"
#include "runtime/create.h"

namespace tg::onnx {
namespace {

// Each is compared with the others when a graph is applied.
constexpr size_t most_dimensions = 256;

// A wide range costs no memory, but every product of sizes must stay below 2^48.
int64_t default_limit(size_t dimensions) {
  return int64_t{1} << (dimensions <= 1 ? 20 : dimensions == 2 ? 14 : 12);
}

Node variable_for(const std::string& name, Range range) {
  if (range.min == range.max) return Sym(range.min).node();
  check_variable(name, range);
  return bound_variable(name, range, range.min);
}

// Of "N" or "MIN..MAX".
std::optional<Range> parse_range(std::string_view text) {
  const auto parse = [](std::string_view digits, int64_t& size) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size);
    return error == std::errc() && end == digits.data() + digits.size() && size >= 0;
  };
  const size_t dots = text.find("..");
  Range range;
  const bool parsed = parse(text.substr(0, dots), range.min) &&
                      parse(dots == text.npos ? text : text.substr(dots + 2), range.max);
  return parsed && range.min <= range.max ? std::optional(range) : std::nullopt;
}

std::set<std::string> open_dimensions(std::span<const ValueInfo* const> inputs) {
  std::set<std::string> names;
  for (const ValueInfo* input : inputs) {
    for (size_t axis = 0; input->shape && axis < input->shape->size(); ++axis) {
      if (!(*input->shape)[axis].size) names.insert(dimension_name(*input, axis));
    }
  }
  return names;
}

// The variable of a size that is a positive multiple of one, plus a constant; otherwise null.
Node only_variable(const Sym& size) {
  const std::vector<Sym::Term>& terms = size.terms();
  const bool is_linear =
      terms.size() == 1 && terms[0].atom.op() == Op::Var && terms[0].coefficient > 0;
  return is_linear ? terms[0].atom : Node();
}

Node with_range(const Node& variable, int64_t least, int64_t most) {
  const Range range = {std::max(least, variable.range().min), std::min(most, variable.range().max)};
  return range.min <= range.max ? variable_for(variable.name(), range) : variable;
}

// The multiples of `step` in the variable's range.
Node multiples_of(const Node& variable, int64_t step) {
  const Range range = {ceil_div(variable.range().min, step), variable.range().max / step};
  if (range.min >= range.max) return variable;
  return (Sym(variable_for(concat(variable.name(), "/", step), range)) * step).node();
}

// A change of each variable alone, of all but the first, which is mostly the batch, and of all.
std::vector<Refinement> changes(const Nodes& variables,
                                const std::function<Node(const Node&)>& change) {
  std::vector<Refinement> guesses;
  for (const Node& variable : variables) guesses.push_back({{variable, change(variable)}});
  for (const size_t first : {1, 0}) {
    Refinement& guess = guesses.emplace_back();
    for (size_t i = first; i < variables.size(); ++i) guess[variables[i]] = change(variables[i]);
  }
  return guesses;
}

}  // namespace

Dimensions::Dimensions(const GraphProto& graph, std::span<const ValueInfo* const> inputs,
                       const Options& options) {
  std::vector<const ValueInfo*> all;
  for (const ValueInfo& input : graph.inputs) all.push_back(&input);
  const std::set<std::string> names = open_dimensions(all);
  for (const std::string& item : options.texts("dims")) {
    const size_t colon = item.rfind(':');
    const std::string name = item.substr(0, colon);
    const auto range = colon == item.npos ? std::nullopt : parse_range(item.substr(colon + 1));
    if (!range || sizes_.contains(name)) {
      fail(Code::Argument, "option dims takes each dimension once, as NAME:SIZE or NAME:MIN..MAX, ",
           "not ", quote_name(item));
    }
    if (!names.contains(name)) {
      std::vector<std::string> quoted;
      for (const std::string& each : names) quoted.push_back(quote_name(each));
      fail(Code::Argument, "the model has no dimension ", quote_name(name), "; it has ",
           quoted.empty() ? "none" : join(quoted));
    }
    sizes_[name] = Sym(chosen_.emplace_back(variable_for(name, *range)));
  }
  std::set<std::string> open = open_dimensions(inputs);
  std::erase_if(open, [&](const std::string& name) { return sizes_.contains(name); });
  if (open.size() > most_dimensions) {
    fail(Code::Unsupported, "the model has more than ", most_dimensions, " open dimensions");
  }
  for (const std::string& name : open) {
    sizes_[name] = Sym(variable_for(name, {1, default_limit(open.size())}));
  }
}

Shape Dimensions::shape_of(const ValueInfo& input) const {
  if (!input.shape) fail(Code::Argument, "the model does not give its shape: give it at load");
  Shape shape;
  for (size_t axis = 0; axis < input.shape->size(); ++axis) {
    const std::optional<int64_t> size = (*input.shape)[axis].size;
    shape.push_back(size ? Sym(*size) : sizes_.at(dimension_name(input, axis)));
  }
  return shape;
}

bool Dimensions::is_open(const Node& variable) const {
  return variable && std::ranges::count(chosen_, variable) == 0 &&
         std::ranges::any_of(
             sizes_, [&](const auto& entry) { return only_variable(entry.second) == variable; });
}

void Dimensions::guess_equal(const Sym& a, const Sym& b, Refinement& into) const {
  if (a == b || a == 1 || b == 1) return;
  const Sym difference = a - b;
  for (const auto& [variable, times] : difference.terms()) {
    if (variable.op() != Op::Var || !is_open(variable)) continue;
    const Sym excess = times > 0 ? difference : 0 - difference;
    const Sym value = Sym(variable) - excess / std::abs(times);
    // An input's size must stay a sum of variables that other sizes tell.
    const auto is_told = [&](const Sym::Term& term) {
      return term.atom.op() == Op::Var && !into.contains(term.atom);
    };
    const auto is_needed = [&, &own = variable](const auto& entry) {
      return coefficient_of(Sym(entry.second), own) != 0;
    };
    if (excess % std::abs(times) != 0 || value.min() < 0 ||
        !std::ranges::all_of(value.terms(), is_told) || std::ranges::any_of(into, is_needed)) {
      continue;
    }
    const Node other = only_variable(value);
    // Of two ranges the narrower stays, which earlier operators may need.
    if (is_open(other) && value == Sym(other) && value.max() > variable.range().max) continue;
    into.emplace(variable, value.node());
    return;
  }
}

// A slice of a table leaves min(length, 512) where the length itself is wanted.
void Dimensions::guess_limits(const Shape& shape, Refinement& into) const {
  Nodes sizes;
  for (const Sym& size : shape) sizes.push_back(size.node());
  for (const Node& node : topological_order(sizes)) {
    for (size_t side = 0; node.op() == Op::Min && side < 2; ++side) {
      const Sym size(node.source(side));
      const Sym limit(node.source(1 - side));
      if (!limit.is_constant()) continue;
      // The variables of a sum get equal shares.
      Sym shares = 0;
      for (const Sym::Term& term : size.terms()) shares = shares + term.coefficient;
      const int64_t most = ((limit - size.constant()) / shares).constant();
      for (const Sym::Term& term : size.terms()) {
        if (is_open(term.atom)) into.emplace(term.atom, with_range(term.atom, 0, most));
      }
    }
  }
}

// Of sizes that would meet in a broadcast, a concatenation or a matrix product.
std::vector<Refinement> Dimensions::equalities(const std::vector<Shape>& shapes,
                                               bool with_numbers) const {
  std::vector<Refinement> guesses;
  const auto guess = [&](const Sym& a, const Sym& b, Refinement& into) {
    if (with_numbers || (!a.is_constant() && !b.is_constant())) guess_equal(a, b, into);
  };
  Refinement together;
  for (size_t i = 0; i < shapes.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const Shape& a = shapes[j];
      const Shape& b = shapes[i];
      if (!a.empty() && b.size() > 1) guess(a.back(), b[b.size() - 2], guesses.emplace_back());
      for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
        guess(a[a.size() - back], b[b.size() - back], guesses.emplace_back());
        guess(a[a.size() - back], b[b.size() - back], together);
      }
    }
  }
  guesses.push_back(together);
  return guesses;
}

// For a list of sizes that an operator applies to a tensor of this shape.
std::vector<Refinement> Dimensions::guesses_from(const Shape& list, const Shape& shape) const {
  std::vector<Refinement> guesses;
  if (list.size() > ops::max_rank) return guesses;
  for (size_t i = 0; i < list.size(); ++i) {
    const Sym& size = list[i];
    if (size.is_constant()) continue;
    // A slice from the middle of a table starts at 512 - length.
    if (const Node variable = only_variable(0 - size); is_open(variable)) {
      const int64_t most = size.constant() / -coefficient_of(size, variable);
      guesses.push_back({{variable, with_range(variable, 0, most)}});
    }
    // A Reshape may keep an axis by the size of another input's, counted from either end.
    for (const size_t axis : {i, i + shape.size() - list.size()}) {
      if (axis < shape.size() && !shape[axis].is_constant()) {
        guess_equal(shape[axis], size, guesses.emplace_back());
      }
    }
  }
  return guesses;
}

std::vector<Refinement> Dimensions::guesses(const Nodes& operands,
                                            const std::vector<Shape>& lists) const {
  constexpr size_t most_compared = 8;
  std::vector<Shape> shapes;
  Nodes variables;
  for (const Node& operand : operands) {
    if (!operand || shapes.size() == most_compared) continue;
    shapes.push_back(operand.shape());
  }
  for (const std::vector<Shape>* group : {&std::as_const(shapes), &lists}) {
    for (const Shape& shape : *group) {
      for (const Node& variable : variables_of(shape)) {
        if (is_open(variable) && std::ranges::count(variables, variable) == 0) {
          variables.push_back(variable);
        }
      }
    }
  }
  std::vector<Refinement> guesses;
  const auto add = [&](std::vector<Refinement> more) {
    for (Refinement& guess : more) {
      std::erase_if(guess, [](const auto& entry) { return entry.first == entry.second; });
      if (!guess.empty() && std::ranges::count(guesses, guess) == 0) guesses.push_back(guess);
    }
  };
  Refinement limits;
  for (const Shape& shape : shapes) guess_limits(shape, limits);
  add({limits});
  add(equalities(shapes, false));
  for (const Shape& list : lists) add(guesses_from(list, shapes[0]));
  // A window needs some least size, which `halfway` then finds exactly.
  for (const int64_t times : {4, 16, 256}) {
    add(changes(variables,
                [&](const Node& x) { return with_range(x, x.range().min * times, INT64_MAX); }));
  }
  // Patches need a multiple, and so do branches that are scaled down and up again.
  for (const int64_t step : {2, 3, 4, 5, 7, 8, 14, 16, 32, 64}) {
    add(changes(variables, [&](const Node& x) { return multiples_of(x, step); }));
  }
  // Or a product of the sizes is too large.
  for (const int64_t most : {4096, 1024, 256}) {
    add(changes(variables, [&](const Node& x) { return with_range(x, 0, most); }));
  }
  // The windows of a volume are too many, and need a least size as well.
  for (const int64_t most : {1024, 256}) {
    add(changes(variables, [&](const Node& x) { return with_range(x, x.range().min * 16, most); }));
  }
  // Last, since an image of its filter's size would satisfy a convolution too.
  add(equalities(shapes, true));
  return guesses;
}

std::optional<Refinement> halfway(const Refinement& failing, const Refinement& working) {
  Refinement middle = working;
  for (auto& [variable, raised] : middle) {
    if (raised.op() != Op::Var || raised.name() != variable.name()) continue;
    const auto tried = failing.find(variable);
    const int64_t low = (tried != failing.end() ? tried->second : variable).range().min;
    raised = with_range(variable, (low + raised.range().min + 1) / 2, raised.range().max);
  }
  return middle != working ? std::optional(middle) : std::nullopt;
}

Dimensions Dimensions::refined(const Refinement& refinement) const {
  Dimensions next = *this;
  for (auto& [name, size] : next.sizes_) size = substitute(size, refinement);
  return next;
}

}  // namespace tg::onnx
