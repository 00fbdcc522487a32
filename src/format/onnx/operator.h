// What an ONNX operator is written against. It is a pure function from nodes to nodes, made with
// the builders of src/ops, and a row in its file's table. The importer puts the node's name and
// type in front of any error, and works out on the host whatever depends on constants and sizes
// alone.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "format/onnx/model.h"
#include "ops/ops.h"

namespace tg::onnx {

// The newest version of the standard operators whose meaning is known.
constexpr int newest_opset = 26;

class Scope;

// One use of an operator in a model.
class Call {
 public:
  Call(Scope& scope, const NodeProto& node, const Nodes& inputs)
      : scope_(scope), node_(node), inputs_(inputs) {}

  // The version that the model imports of the operator's domain.
  int opset() const { return static_cast<int>(node_.opset); }

  // An operand that is left out or named "" is absent. None is weak, and sizes may be symbolic.
  size_t input_count() const { return inputs_.size(); }
  bool has_input(size_t index) const { return index < inputs_.size() && inputs_[index]; }
  // Refuses an absent one.
  const Node& input(size_t index) const;
  // Null for an absent one.
  Node optional_input(size_t index) const;
  // All of them, for an operator that takes one or more.
  Nodes inputs() const;
  // The tensors of an operand that is a sequence.
  const Nodes& sequence(size_t index) const;
  // A tensor, or a sequence as an Op::Group of its tensors.
  const Node& operand(size_t index) const;

  size_t output_count() const { return node_.outputs.size(); }
  bool wants_output(size_t index) const;

  // The elements, row-major, of an operand that the operator's row lists as `known`. The first two
  // refuse one that depends on a named dimension.
  Ints known_ints(size_t index) const;
  std::vector<double> known_floats(size_t index) const;
  Shape known_sizes(size_t index) const;
  // The same for an operand of one element.
  int64_t known_int(size_t index) const;
  double known_float(size_t index) const;
  Sym known_size(size_t index) const;
  // Of any dtype. Nothing unless it is always a whole number.
  std::optional<Sym> known_whole_number(size_t index) const;
  // The value of one bool, which must be known.
  bool is_true(const Node& condition) const;
  // For a list that later opsets take as an operand, such as the axes: whichever of the two is
  // there.
  std::optional<Ints> ints_from(size_t index, Name attribute) const;

  // Attributes. Each refuses one of another type, and without a fallback, one that is missing.
  bool has(Name name) const { return find(name) != nullptr; }
  int64_t integer(Name name, std::optional<int64_t> fallback = {}) const;
  bool flag(Name name, bool fallback = false) const { return integer(name, fallback) != 0; }
  double number(Name name, std::optional<double> fallback = {}) const;
  Name text(Name name, std::optional<Name> fallback = {}) const;
  // The place of a text among `choices`, the first of which is the default. Refuses any other.
  size_t choice(Name name, std::initializer_list<Name> choices) const;
  Ints integers(Name name, std::optional<Ints> fallback = {}) const;
  std::vector<double> numbers(Name name, std::optional<std::vector<double>> fallback = {}) const;
  std::vector<Name> texts(Name name, std::optional<std::vector<Name>> fallback = {}) const;
  // An axis in [0, rank), from one that may count from the end.
  int axis(Name name, std::optional<int64_t> fallback, int rank) const;
  DType dtype(Name name, std::optional<DType> fallback = {}) const;
  Node tensor(Name name) const;
  const GraphProto& graph(Name name) const;

  // A constant from elements that were worked out on the host, converted to `dtype`.
  Node table(DType dtype, const Shape& shape, std::span<const double> elements) const;
  Node table(DType dtype, const Shape& shape, std::span<const int64_t> elements) const;
  // A vector of int64.
  Node sizes(const Shape& values) const;

  // Call it before building a number of nodes that the model chooses. Refuses too many.
  void spend(int64_t nodes) const;
  // The outputs of a graph that is an attribute. It sees the names around it.
  Nodes run(const GraphProto& body, const Nodes& arguments) const;

 private:
  const Attribute* find(Name name) const;
  // Null if it is missing and `optional`.
  const Attribute* find(Name name, Attribute::Kind kind, bool optional) const;
  Nodes known_elements(size_t index) const;

  Scope& scope_;
  const NodeProto& node_;
  const Nodes& inputs_;
};

// Refuses a sequence.
const Node& as_tensor(const Node& value);

// An operator's outputs, each in the dtype that ONNX specifies. Those that the model does not want
// may be null or left off the end.
struct Results {
  Results(Node only) : nodes{std::move(only)} {}  // NOLINT(google-explicit-constructor)
  Results(Nodes all) : nodes(std::move(all)) {}   // NOLINT(google-explicit-constructor)
  Nodes nodes;
};

// The operands, by position, whose values an operator needs while the model loads. They tell which
// of a model's inputs decide a shape.
template <class... Positions>
constexpr uint32_t known(Positions... positions) {
  return (0U | ... | (1U << positions));
}

// The operands that training must leave alone, such as a running mean.
template <class... Positions>
constexpr uint32_t untrained(Positions... positions) {
  return known(positions...);
}

struct Operator {
  Name name;  // outside the standard domain, as "com.microsoft.Gelu"
  int first_opset;
  Results (*build)(const Call&);
  uint32_t known_inputs = 0;
  int last_opset = newest_opset;
  uint32_t untrained_inputs = 0;
};

// Define one at namespace scope beside a file's table, to register the operators in it.
class OperatorTable {
 public:
  explicit OperatorTable(std::span<const Operator> rows) noexcept;
  OperatorTable(const OperatorTable&) = delete;
  OperatorTable& operator=(const OperatorTable&) = delete;

  // Null if no row has this name, and the opset if one is given.
  static const Operator* find(Name name, std::optional<int64_t> opset);

 private:
  std::span<const Operator> rows_;
  const OperatorTable* next_;
};

// For operators that are one builder of src/ops.
template <Node (*Build)(const Node&)>
Results unary(const Call& call) {
  return Build(call.input(0));
}

template <Node (*Build)(const Node&, const Node&)>
Results binary(const Call& call) {
  return Build(call.input(0), call.input(1));
}

}  // namespace tg::onnx
