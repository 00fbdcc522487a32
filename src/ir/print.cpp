#include "ir/print.h"

#include <vector>

#include "base/text.h"
#include "ir/sym.h"
#include "ir/traverse.h"
#include "ir/variable.h"

namespace tg {
namespace {

std::string describe_variable(const Node& node) {
  std::string text =
      is_bound(node) ? concat("value ", bound_value(node)) : concat("id ", variable_id(node));
  if (node.arg(0) != INT64_MIN || node.arg(1) != INT64_MAX) {
    text += concat(", from ", node.arg(0), " to ", node.arg(1));
  }
  return text;
}

// The arguments, with those that encode a value or an operation spelled out.
std::string describe_args(const Node& node) {
  const std::span<const int64_t> args = node.args();
  switch (node.op()) {
    case Op::Const: return to_string(value_of(node));
    case Op::Var: return describe_variable(node);
    case Op::Pad: return concat(args[0], ", ", Scalar{node.dtype(), args[1]});
    case Op::Reduce:
    case Op::Loop:
      return concat(static_cast<Op>(args[0]), args.size() > 1 ? ": " : "", join(args.subspan(1)));
    case Op::Scatter:
    case Op::Scan:
    case Op::Running: return concat(static_cast<Op>(args[1]), ": ", args[0]);
    default: return join(args);
  }
}

}  // namespace

std::string print_graph(std::span<const Node> roots) {
  NodeMap<std::string> labels;
  NodeMap<std::vector<size_t>> places;
  for (size_t i = 0; i < roots.size(); ++i) places[roots[i]].push_back(i);

  std::string text;
  for (const Node& node : topological_order(roots)) {
    const std::string label = concat('%', labels.size());
    labels.emplace(node, label);
    std::vector<std::string> sources;
    for (const Node& source : node.sources()) sources.push_back(labels.at(source));

    text += concat(label, " = ", node.op());
    if (!node.name().empty()) text += concat(' ', node.name());
    if (!node.args().empty()) text += concat('[', describe_args(node), ']');
    if (!sources.empty()) text += concat('(', join(sources), ')');
    text += concat(" : ", node.dtype(), ' ', node.shape());
    if (node.op() == Op::Param || node.op() == Op::Copy) text += concat(" device ", node.device());
    if (places.contains(node)) text += concat(" -> output ", join(places.at(node)));
    text += '\n';
  }
  return text;
}

}  // namespace tg
