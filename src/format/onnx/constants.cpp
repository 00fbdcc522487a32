#include "format/onnx/constants.h"

#include <algorithm>

#include "base/checked.h"
#include "base/utf8.h"
#include "format/onnx/symbolic.h"
#include "ir/variable.h"
#include "ops/primitives.h"
#include "runtime/access.h"
#include "runtime/create.h"

namespace tg::onnx {
namespace {

constexpr int64_t unknowable = INT64_MAX;
// The work that is worth doing for a value that could as well be left to a kernel.
constexpr int64_t most_optional_work = 1 << 12;
// And for one that must be known. The interpreter holds 8 bytes for each element.
constexpr int64_t most_needed_work = 1 << 24;

bool has_fixed_shape(const Node& x) { return std::ranges::all_of(x.shape(), &Sym::is_constant); }

// An empty axis does not excuse the others, which loops may still go over.
int64_t extent_of(const Node& x) {
  int64_t extent = 1;
  for (const Sym& size : x.shape())
    extent = saturating_mul(extent, std::max<int64_t>(size.max(), 1));
  return extent;
}

bool is_constant(const Node& x) { return x.op() == Op::Const; }

Elements elements_on_host(const TensorPtr& tensor) {
  Elements elements = tg::elements_of({tensor})[0];
  if (elements.buffer->memory() == nullptr) return elements;
  const BufferPtr copy = tensor->context()->allocate(bytes_of(tensor->type()));
  copy_bytes(nullptr, copy->data(), elements.buffer->memory(), elements.data, copy->bytes());
  return {.buffer = copy, .data = copy->data(), .value = nullptr, .copied = true};
}

}  // namespace

bool is_integer_zeros(const TensorPtr& tensor) {
  const Type type = tensor->type();
  if (!is_integer(type.dtype)) return false;
  const Elements elements = elements_on_host(tensor);
  return std::ranges::all_of(std::span(elements.data, bytes_of(type)),
                             [](std::byte byte) { return byte == std::byte{0}; });
}

Budget::Budget(int64_t nodes) {
  constexpr int64_t least = int64_t{1} << 27;  // some seconds
  // Narrowing runs all the nodes again for each guess, and a deep decoder takes hundreds of those.
  constexpr int64_t per_node = int64_t{1} << 17;
  constexpr int64_t most = 8 * least;
  left_ = std::min(least + nodes * per_node, most);
}

void Budget::spend(int64_t work) {
  left_ = saturating_add(left_, -work);
  if (is_spent()) fail(Code::Unsupported, "the model would take too long to load");
}

Node Leaves::add(Role role, std::string_view name, const Type& type, TensorPtr tensor) {
  const Node node = param(std::ssize(leaves_), type.dtype, type.shape, device_.index);
  leaves_.push_back({role, std::string(name), node, std::move(tensor)});
  return node;
}

Node Leaves::constant(const TensorPtr& tensor) {
  Node& node = constants_[tensor.get()];
  if (node) return node;
  const Type type = tensor->type();
  node = is_integer_zeros(tensor) ? ops::prim::zeros(type.shape, type.dtype)
                                  : fold(add(Role::Constant, "", type, tensor));
  return node;
}

Node Leaves::table(DType dtype, const Shape& shape, std::span<const Scalar> elements) {
  ensure(numel(shape) == std::ssize(elements), "a table's elements do not fill its shape");
  budget_.spend(std::ssize(elements));
  if (elements.empty()) return ops::prim::zeros(shape, dtype);
  if (std::ranges::count(elements, elements[0]) == std::ssize(elements)) {
    return tg::constant(elements[0], shape);
  }
  std::string bytes(elements.size() * size_of(dtype), 0);
  for (size_t i = 0; i < elements.size(); ++i) elements[i].store(&bytes[i * size_of(dtype)]);
  Node& node = tables_[concat(dtype, shape, bytes)];
  if (!node) {
    node = add(Role::Constant, "", {dtype, shape});
    leaves_.back().table = std::move(bytes);
  }
  return node;
}

Node Leaves::literal(DType dtype, const Shape& shape, const Nodes& elements) {
  if (std::ranges::all_of(elements, is_constant)) {
    std::vector<Scalar> values;
    for (const Node& element : elements) values.push_back(tg::value_of(element));
    return table(dtype, shape, values);
  }
  if (std::ranges::count(elements, elements[0]) == std::ssize(elements)) {
    return ops::prim::broadcast(elements[0], shape);
  }
  Nodes parts;
  for (const Node& element : elements) parts.push_back(ops::prim::reshape(element, {1}));
  return ops::prim::reshape(ops::cat(parts, 0), shape);
}

// What is shared counts once for each use, which is close enough while small results are folded.
int64_t Leaves::cost_of(const Node& x) {
  const auto is_new = [&](const Node& node) { return !costs_.contains(node); };
  for (const Node& node : topological_order(std::span(&x, 1), is_new)) {
    if (!is_new(node)) continue;
    int64_t cost = extent_of(node);
    if (node.op() == Op::Contract) {
      cost = saturating_mul(cost, std::min(extent_of(node.source(0)), extent_of(node.source(1))));
    }
    for (const Node& source : node.sources()) cost = saturating_add(cost, costs_.at(source));
    const bool varies = node.op() == Op::Param && leaf_of(node).role != Role::Constant;
    costs_.emplace(node, varies || !has_fixed_shape(node) ? unknowable : cost);
  }
  return costs_.at(x);
}

std::vector<Scalar> Leaves::compute(const Node& x) {
  std::vector<Elements> held;
  std::vector<const void*> data;
  const Node body = transform(std::span(&x, 1), [&](const Node& node) {
    if (node.op() != Op::Param) return node;
    const Leaf& leaf = leaf_of(node);
    if (leaf.tensor) held.push_back(elements_on_host(leaf.tensor));
    data.push_back(leaf.tensor ? static_cast<const void*>(held.back().data) : leaf.table.data());
    return param(std::ssize(data) - 1, node.dtype(), node.shape(), node.device());
  })[0];
  return interpreted(body, data);
}

std::optional<Nodes> Leaves::evaluate(const Node& x) {
  // A formula takes far longer to build than a number.
  constexpr int64_t formula_work = 32;
  const int64_t cost = cost_of(x);
  if (cost > (x.has_variables() ? most_optional_work : most_needed_work)) return std::nullopt;
  budget_.spend(x.has_variables() ? cost * formula_work : cost);
  const auto constants_of = [&](const Node& node) {
    Nodes elements;
    for (const Scalar& value : compute(node)) elements.push_back(tg::constant(value));
    return elements;
  };
  if (!x.has_variables()) return constants_of(x);
  Nodes elements = symbolic_elements(x, constants_of);
  if (std::ranges::count(elements, Node()) != 0) return std::nullopt;
  return elements;
}

void Leaves::check_sizes(const Shape& shape) {
  constexpr int64_t most_terms = 256;
  for (const Sym& size : shape) {
    if (!size.is_constant() && cost_of(size.node()) > most_terms) refuse_dimensions(size.node());
  }
}

Node Leaves::fold(const Node& x) {
  if (x.op() == Op::Group || is_constant(x) || extent_of(x) > most_folded_elements ||
      cost_of(x) > most_optional_work) {
    return x;
  }
  const std::optional<Nodes> elements = evaluate(x);
  return elements ? literal(x.dtype(), x.shape(), *elements) : x;
}

Nodes Leaves::elements_of(const Node& x) {
  if (std::optional<Nodes> elements = evaluate(x)) return std::move(*elements);
  refuse(x);
}

void Leaves::refuse(const Node& x) const {
  std::vector<std::string> inputs;
  for (const Node& node : topological_order(std::span(&x, 1))) {
    if (node.op() == Op::Param && leaf_of(node).role == Role::Input) {
      inputs.push_back(quote_name(leaf_of(node).name));
    }
  }
  if (!inputs.empty()) {
    fail(Code::Argument, "it needs the value of input ", join(inputs, " and "),
         ", which decides a shape or a branch: fix that input at load");
  }
  if (x.has_variables()) refuse_dimensions(x);
  fail(Code::Unsupported, "a shape or a branch depends on a value that is too large to compute");
}

ValuePtr Leaves::value_of(const Leaf& constant) const {
  if (constant.tensor) return constant.tensor->value();
  const std::span<const std::byte> bytes = std::as_bytes(std::span(constant.table));
  return from_data(device_, constant.param.dtype(), constant.param.shape(), bytes.data(),
                   bytes.size())
      ->value();
}

}  // namespace tg::onnx
