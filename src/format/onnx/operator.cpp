#include "format/onnx/operator.h"

#include <algorithm>

#include "base/checked.h"
#include "base/utf8.h"
#include "format/onnx/scope.h"
#include "format/onnx/symbolic.h"

namespace tg::onnx {
namespace {

using Kind = Attribute::Kind;

const OperatorTable* first_table = nullptr;

const char* kind_name(Kind kind) {
  constexpr const char* names[] = {"of no type", "a float",        "an integer", "a string",
                                   "a tensor",   "a graph",        "floats",     "integers",
                                   "strings",    "of another type"};
  return names[static_cast<size_t>(kind)];
}

template <class List>
auto only_element(const List& elements, size_t index) {
  if (elements.size() == 1) return elements[0];
  fail(Code::Shape, "input ", index, " must have one element, not ", elements.size());
}

}  // namespace

OperatorTable::OperatorTable(std::span<const Operator> rows) noexcept
    : rows_(rows), next_(std::exchange(first_table, this)) {}

const Operator* OperatorTable::find(Name name, std::optional<int64_t> opset) {
  for (const OperatorTable* table = first_table; table != nullptr; table = table->next_) {
    for (const Operator& row : table->rows_) {
      if (row.name == name && (!opset || (*opset >= row.first_opset && *opset <= row.last_opset))) {
        return &row;
      }
    }
  }
  return nullptr;
}

const Node& Call::operand(size_t index) const {
  if (!has_input(index)) fail(Code::Format, "input ", index, " is missing");
  return inputs_[index];
}

const Node& as_tensor(const Node& value) {
  if (value.op() == Op::Group) fail(Code::DType, "a sequence stands where a tensor must");
  return value;
}

const Node& Call::input(size_t index) const { return as_tensor(operand(index)); }

const Nodes& Call::sequence(size_t index) const {
  const Node& x = operand(index);
  if (x.op() != Op::Group) fail(Code::DType, "input ", index, " must be a sequence, not a tensor");
  spend(std::ssize(x.sources()));
  return x.sources();
}

Node Call::optional_input(size_t index) const { return has_input(index) ? input(index) : Node(); }

Nodes Call::inputs() const {
  Nodes all = {input(0)};
  for (size_t i = 1; i < input_count(); ++i) all.push_back(input(i));
  return all;
}

bool Call::wants_output(size_t index) const {
  return index < output_count() && !node_.outputs[index].empty();
}

Nodes Call::known_elements(size_t index) const {
  // An operator's rows for several opsets share one function.
  if ((node_.definition->known_inputs >> index & 1) == 0) {
    fail(Code::Format, "it has no input ", index, " in opset ", opset());
  }
  return scope_.translation().leaves.elements_of(input(index));
}

Shape Call::known_sizes(size_t index) const {
  if (is_float(input(index).dtype())) {
    fail(Code::DType, "input ", index, " must hold integers, not ", input(index).dtype());
  }
  Shape sizes;
  for (const Node& element : known_elements(index)) sizes.push_back(size_of_element(element));
  if (input(index).has_variables()) scope_.translation().lists.push_back(sizes);
  return sizes;
}

Ints Call::known_ints(size_t index) const {
  Ints values;
  for (const Sym& size : known_sizes(index)) {
    if (!size.is_constant()) refuse_dimensions(size.node());
    values.push_back(size.constant());
  }
  return values;
}

std::vector<double> Call::known_floats(size_t index) const {
  std::vector<double> values;
  for (const Node& element : known_elements(index)) {
    if (element.op() != Op::Const) refuse_dimensions(element);
    values.push_back(value_of(element).to_double());
  }
  return values;
}

int64_t Call::known_int(size_t index) const { return only_element(known_ints(index), index); }
double Call::known_float(size_t index) const { return only_element(known_floats(index), index); }
Sym Call::known_size(size_t index) const { return only_element(known_sizes(index), index); }

std::optional<Sym> Call::known_whole_number(size_t index) const {
  return whole_number_in(only_element(known_elements(index), index));
}

bool Call::is_true(const Node& condition) const {
  if (condition.dtype() != DType::Bool || numel(condition.shape()) != 1) {
    fail(Code::DType, "a condition must be one bool, not ", condition.dtype(), " ",
         condition.shape());
  }
  return size_of_element(scope_.translation().leaves.elements_of(condition)[0]) != 0;
}

std::optional<Ints> Call::ints_from(size_t index, Name attribute) const {
  if (has_input(index)) return known_ints(index);
  return has(attribute) ? std::optional(integers(attribute)) : std::nullopt;
}

const Attribute* Call::find(Name name) const {
  const auto found = std::ranges::find(node_.attributes, name, &Attribute::name);
  return found != node_.attributes.end() ? &*found : nullptr;
}

const Attribute* Call::find(Name name, Kind kind, bool optional) const {
  const Attribute* found = find(name);
  if (found == nullptr && optional) return nullptr;
  if (found == nullptr) fail(Code::Format, "the attribute ", name, " is missing");
  if (found->kind != kind) {
    fail(Code::Format, "the attribute ", name, " must be ", kind_name(kind), ", but is ",
         kind_name(found->kind));
  }
  if ((kind == Kind::Tensor && !found->tensor) || (kind == Kind::Graph && !found->graph)) {
    fail(Code::Format, "the attribute ", name, " has no value");
  }
  spend(std::ssize(found->floats) + std::ssize(found->ints) + std::ssize(found->strings));
  return found;
}

int64_t Call::integer(Name name, std::optional<int64_t> fallback) const {
  const Attribute* found = find(name, Kind::Int, fallback.has_value());
  return found != nullptr ? found->ints[0] : *fallback;
}

double Call::number(Name name, std::optional<double> fallback) const {
  const Attribute* found = find(name, Kind::Float, fallback.has_value());
  return found != nullptr ? found->floats[0] : *fallback;
}

Name Call::text(Name name, std::optional<Name> fallback) const {
  const Attribute* found = find(name, Kind::String, fallback.has_value());
  return found != nullptr ? found->strings[0] : *fallback;
}

size_t Call::choice(Name name, std::initializer_list<Name> choices) const {
  const Name given = text(name, *choices.begin());
  const auto* found = std::ranges::find(choices, given);
  if (found != choices.end()) return static_cast<size_t>(found - choices.begin());
  fail(Code::Unsupported, "the attribute ", name, " must be one of ", join(choices), ", not ",
       quote_name(given));
}

Ints Call::integers(Name name, std::optional<Ints> fallback) const {
  const Attribute* found = find(name, Kind::Ints, fallback.has_value());
  return found != nullptr ? found->ints : *fallback;
}

std::vector<double> Call::numbers(Name name, std::optional<std::vector<double>> fallback) const {
  const Attribute* found = find(name, Kind::Floats, fallback.has_value());
  return found != nullptr ? found->floats : *fallback;
}

std::vector<Name> Call::texts(Name name, std::optional<std::vector<Name>> fallback) const {
  const Attribute* found = find(name, Kind::Strings, fallback.has_value());
  return found != nullptr ? found->strings : *fallback;
}

int Call::axis(Name name, std::optional<int64_t> fallback, int rank) const {
  return ops::resolve_axis(integer(name, fallback), rank);
}

DType Call::dtype(Name name, std::optional<DType> fallback) const {
  return fallback && !has(name) ? *fallback : dtype_from(integer(name));
}

Node Call::tensor(Name name) const {
  return scope_.translation().leaves.constant(find(name, Kind::Tensor, false)->tensor->loaded);
}

const GraphProto& Call::graph(Name name) const { return *find(name, Kind::Graph, false)->graph; }

Node Call::table(DType dtype, const Shape& shape, std::span<const double> elements) const {
  std::vector<Scalar> values;
  for (const double element : elements) values.push_back(Scalar::from_double(dtype, element));
  return scope_.translation().leaves.table(dtype, shape, values);
}

Node Call::table(DType dtype, const Shape& shape, std::span<const int64_t> elements) const {
  std::vector<Scalar> values;
  for (const int64_t element : elements) values.push_back(Scalar::from_int(dtype, element));
  return scope_.translation().leaves.table(dtype, shape, values);
}

Node Call::sizes(const Shape& values) const {
  Nodes elements;
  for (const Sym& value : values) elements.push_back(value.node());
  return scope_.translation().leaves.literal(DType::Int64, {std::ssize(values)}, elements);
}

void Call::spend(int64_t nodes) const {
  // In the units of Budget.
  constexpr int64_t node_work = 16;
  scope_.translation().budget.spend(saturating_mul(nodes, node_work));
}

Nodes Call::run(const GraphProto& body, const Nodes& arguments) const {
  if (arguments.size() != body.inputs.size()) {
    fail(Code::Format, "its graph has ", body.inputs.size(), " inputs, not ", arguments.size());
  }
  constexpr int64_t nodes_like_a_scope = 32;
  spend(std::ssize(arguments) + nodes_like_a_scope);
  Scope inner(scope_.translation(), &scope_);
  for (size_t i = 0; i < arguments.size(); ++i) inner.define(body.inputs[i].name, arguments[i]);
  return inner.run(body);
}

}  // namespace tg::onnx
