// Reads nodes, trusting nothing: each is checked before the next may build on it.
#include <algorithm>

#include "base/checked.h"
#include "format/node_table.h"
#include "ir/monomial.h"
#include "ir/typing.h"
#include "ir/variable.h"
#include "ir/verify.h"
#include "ops/composite.h"
#include "ops/ops.h"
#include "runtime/create.h"

namespace tg::format {
namespace {

constexpr size_t most_devices = 64;
// A slice with variable bounds adds four levels to a size, and makes it about three times as heavy.
constexpr int deepest_formula = 64;
constexpr int64_t heaviest_formula = 2048;
// Sums of a few such values can't overflow.
constexpr int64_t largest_size = int64_t{1} << 56;
// Counting a shape's elements multiplies its sizes out.
constexpr int64_t most_terms = 256;

bool is_size_operation(Op op) {
  return op == Op::Mul || op == Op::FloorDiv || op == Op::Mod || op == Op::Max || op == Op::Min;
}

bool is_atom(const Node& node) { return node.op() != Op::Const && node.op() != Op::Linear; }

[[noreturn]] void refuse_size() {
  refuse("a size is no formula of variables, may divide by 0, or is past the limits of 2^56, ",
         "64 levels and 2048 parts");
}

// What making a node relies on, before the verifier can see it.
void check_counts(const NodeFields& fields) {
  const size_t sources = fields.sources.size();
  const size_t args = fields.args.size();
  if (is_elementwise(fields.op)) {
    require(sources == static_cast<size_t>(arity(fields.op)), "wrong number of sources");
  }
  require((fields.op != Op::Const || args == 1) && (fields.op != Op::Var || args == 5) &&
              (fields.op != Op::Linear || args == sources + 1) &&
              operation_argument(fields.op) < std::ssize(fields.args),
          "wrong number of arguments");
}

Op reduction_of(int64_t code) {
  for (const Op op : {Op::Add, Op::Mul, Op::Max, Op::Min, Op::MulAdd, Op::Copy}) {
    if (code == static_cast<int64_t>(code_of(op))) return op;
  }
  refuse("not a reduction");
}

void check_variable_fields(const Node& variable) {
  const Range range = {variable.arg(0), variable.arg(1)};
  if (is_bound(variable)) {
    check_variable(variable.name(), range);
    require(variable == bound_variable(variable.name(), range, bound_value(variable)),
            "a bound variable is malformed");
  } else {
    require(bound_value(variable) == 0, "a free variable has a value");
  }
}

// Offsets and steps that move no element may be anything to the verifier, but enter indices.
void check_reach(const Node& node) {
  const auto is_near = [](int64_t n) { return n >= -ops::max_elements && n <= ops::max_elements; };
  if (node.op() == Op::Slice || node.op() == Op::Window || node.op() == Op::Fold) {
    require(std::ranges::all_of(node.args(), is_near), "a step or a dilation is past 2^48");
  }
  if (node.op() == Op::Pad) {
    const Range before = node.source(1).range();
    require(is_near(before.min) && is_near(before.max), "a padding is past 2^48");
  }
}

// Equal sizes must be one node, and the order that makes them so may differ between releases.
Node in_canonical_order(const Node& formula) {
  Nodes sources = formula.sources();
  switch (formula.op()) {
    case Op::Linear: {
      const Sym sum(formula);
      return Sym(sum.terms(), sum.constant()).node();
    }
    case Op::Mul:
      if (!std::ranges::all_of(sources, is_atom)) return formula;
      return monomial(factors_of(formula), 1).node();
    case Op::Max:
    case Op::Min:
      std::ranges::sort(sources, {}, &Node::hash);
      return with_sources(formula, std::move(sources));
    default: return formula;
  }
}

}  // namespace

NodeReader::NodeReader(std::string_view devices, std::string_view nodes, int onto) {
  Decoder names(devices);
  devices_.resize(names.count(most_devices, "devices"));
  for (int& device : devices_) {
    const std::string name = names.name();
    device = devices_.size() == 1 && onto != no_device ? onto : parse_device(name);
  }
  names.finish();

  Decoder in(nodes);
  for (size_t left = in.count(most_nodes, "nodes"); left > 0; --left) {
    const size_t number = nodes_.size();
    try {
      add(read_fields(in));
    } catch (const Error& error) {
      throw Error(error.code(), concat("node ", number, ": ", error.what()));
    }
  }
  in.finish();
}

Sym NodeReader::size(Decoder& in) const {
  if (!in.flag()) return in.integer();
  const Node& formula = node(in);
  require_size(formula);
  return Sym(formula);
}

Shape NodeReader::shape(Decoder& in) const {
  Shape sizes(in.count(2 * ops::max_rank, "axes"));
  int64_t elements = 1;
  int64_t terms = 1;
  for (Sym& each : sizes) {
    each = size(in);
    require(each.max() >= 0, "a size is negative");
    elements = saturating_mul(elements, std::max<int64_t>(each.max(), 1));
    const int64_t own_terms = std::ssize(each.terms()) + (each.constant() != 0 ? 1 : 0);
    terms = saturating_mul(terms, std::max<int64_t>(own_terms, 1));
  }
  require(elements <= largest_size, "a shape has more than 2^56 elements");
  require(terms <= most_terms, "a shape's formulas multiply out to more than 256 terms");
  return sizes;
}

NodeFields NodeReader::read_fields(Decoder& in) const {
  NodeFields fields = {.op = read_op(in), .dtype = read_dtype(in), .shape = shape(in)};
  fields.sources.resize(in.count(most_nodes, "sources"));
  for (Node& source : fields.sources) source = node(in);
  fields.args = in.integers();
  if (fields.op == Op::Var || fields.op == Op::Composite) fields.name = in.name();
  if (names_device(fields.op)) fields.device = device(in);
  return fields;
}

void NodeReader::add(NodeFields fields) {
  check_counts(fields);
  if (const int place = operation_argument(fields.op); place >= 0) {
    fields.args[place] = static_cast<int64_t>(reduction_of(fields.args[place]));
  }
  const size_t first_size = tensor_sources(fields.op, fields.sources.size());
  for (size_t i = first_size; i < fields.sources.size(); ++i) {
    require_size(fields.sources[i]);
    require(fields.op != Op::Linear || is_atom(fields.sources[i]), "a sum holds a sum or a number");
  }
  Node node(std::move(fields));
  verify_node(node);
  check_reach(node);
  if (node.op() == Op::Var) check_variable_fields(node);
  if (node.op() == Op::Composite) {
    require(ops::Composite::fits(node), "a composite's inputs or attributes do not fit its name");
  }
  if (const std::optional<Formula> formula = formula_of(node)) {
    node = in_canonical_order(node);
    formulas_.emplace(node, *formula);
  } else if (node.op() == Op::Linear) {
    refuse_size();
  }
  nodes_.push_back(std::move(node));
}

std::optional<NodeReader::Formula> NodeReader::formula_of(const Node& node) const {
  if (node.op() != Op::Var && node.op() != Op::Const && node.op() != Op::Linear &&
      !is_size_operation(node.op())) {
    return std::nullopt;
  }
  // Which also leaves out all but int64 scalars.
  if (node.range().min < -largest_size || node.range().max > largest_size) return std::nullopt;
  // The verifier knows a number only by its range, and runs check only what has variables.
  if (node.op() != Op::Const && !node.has_variables()) return std::nullopt;
  // Sizes are simplified as if no divisor were 0.
  const bool divides = node.op() == Op::FloorDiv || node.op() == Op::Mod;
  if (divides && node.source(1).range().min <= 0) return std::nullopt;
  Formula formula;
  for (const Node& source : node.sources()) {
    const auto found = formulas_.find(source);
    if (found == formulas_.end()) return std::nullopt;
    formula.depth = std::max(formula.depth, found->second.depth + 1);
    formula.weight += found->second.weight;
  }
  if (formula.depth > deepest_formula || formula.weight > heaviest_formula) return std::nullopt;
  return formula;
}

void NodeReader::require_size(const Node& node) const {
  if (!formulas_.contains(node)) refuse_size();
}

}  // namespace tg::format
