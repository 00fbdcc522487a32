#include "format/describe.h"
#include "format/outline.h"
#include "ir/variable.h"

namespace tg {
namespace {

using Numbers = NodeMap<int64_t>;

void add_numbers(const Json& list, const Nodes& nodes, const Numbers& numbers) {
  for (const Node& node : nodes) {
    // A kernel may also compute what nobody can name, such as a tensor that a JIT's caller dropped.
    const auto found = numbers.find(node);
    if (found != numbers.end()) list.add_integer(nullptr, found->second);
  }
}

void add_node(const Json& entry, const Node& node, const Numbers& numbers) {
  entry.add_text("op", to_string(node.op()));
  entry.add_text("dtype", to_string(node.dtype()));
  describe_shape(entry, node.shape());
  add_numbers(entry.add_array("sources"), node.sources(), numbers);
  const auto [reduction, value, args] = attributes_of(node);
  if (!node.name().empty()) entry.add_text("name", node.name());
  if (!reduction.empty()) entry.add_text("reduction", reduction);
  if (!value.empty()) entry.add_text("value", value);
  if (args.empty()) return;
  const Json list = entry.add_array("args");
  for (const int64_t arg : args) list.add_integer(nullptr, arg);
}

void add_named(const Json& list, const std::vector<Outline::Named>& named, const Numbers& numbers) {
  for (const auto& [name, node] : named) {
    const Json entry = list.add_object();
    entry.add_text("name", name);
    entry.add_integer("node", numbers.at(node));
  }
}

void add_variables(const Json& list, const Nodes& nodes) {
  for (const Node& variable : variables_of(nodes)) {
    if (variable.name().empty()) continue;  // a plain number that is passed as an argument
    const Json entry = list.add_object();
    entry.add_text("name", variable.name());
    entry.add_integer("min", variable.range().min);
    entry.add_integer("max", variable.range().max);
    if (is_bound(variable)) entry.add_integer("value", bound_value(variable));
  }
}

void add_kernel(const Json& entry, const Outline::Kernel& kernel, const Numbers& numbers) {
  entry.add_text("name", kernel.name);
  add_numbers(entry.add_array("nodes"), kernel.nodes, numbers);
  const Json sources = entry.add_array("sources");
  for (const size_t source : kernel.sources) {
    sources.add_integer(nullptr, static_cast<int64_t>(source));
  }
}

}  // namespace

std::string outline_json(const Outline& outline) {
  const JsonDocument document;
  const Json root = document.root();
  const Nodes nodes = outline.nodes();
  const Json list = root.add_array("nodes");
  Numbers numbers;
  for (const Node& node : nodes) {
    add_node(list.add_object(), node, numbers);
    numbers.emplace(node, std::ssize(numbers));
  }
  add_named(root.add_array("inputs"), outline.inputs, numbers);
  add_named(root.add_array("state"), outline.state, numbers);
  add_named(root.add_array("outputs"), outline.outputs, numbers);
  add_named(root.add_array("updates"), outline.updates, numbers);
  add_variables(root.add_array("variables"), nodes);
  if (outline.kernels) {
    const Json kernels = root.add_array("kernels");
    for (const Outline::Kernel& kernel : *outline.kernels) {
      add_kernel(kernels.add_object(), kernel, numbers);
    }
  }
  return document.text();
}

}  // namespace tg
