#include "base/utf8.h"
#include "format/outline.h"
#include "ir/sym.h"

namespace tg {
namespace {

// More would make a box of a node that many kernels compute, such as a mask, too tall to read.
constexpr size_t most_kernels_named = 3;

// One line of a label. Graphviz gives a meaning to quotes, backslashes and entities, and fails on
// very long text. It passes U+FFFE and U+FFFF on to an SVG file, which may not hold them.
std::string label_line(std::string_view text) {
  const std::string quoted = quote_name(text);
  std::string line;
  for (const char byte : std::string_view(quoted).substr(1, quoted.size() - 2)) {
    if (byte == '"' || byte == '\\') line += '\\';
    line += byte;
    if (byte == '&') line += "amp;";
    if (line.ends_with("\xef\xbf\xbe") || line.ends_with("\xef\xbf\xbf")) line.back() = '\xbd';
  }
  return line + "\\n";
}

std::string title_of(const Node& node) {
  const auto [reduction, value, args] = attributes_of(node);
  std::string title = to_string(node.op());
  for (const std::string& part : {node.name(), reduction, value}) {
    if (!part.empty()) title += " " + part;
  }
  return args.empty() ? title : concat(title, " [", join(args), "]");
}

NodeMap<std::string> kernel_lines(const Outline& outline) {
  NodeMap<std::string> lines;
  NodeMap<size_t> counts;
  for (size_t i = 0; outline.kernels && i < outline.kernels->size(); ++i) {
    const Outline::Kernel& kernel = (*outline.kernels)[i];
    for (const Node& node : kernel.nodes) {
      const size_t named = counts[node]++;
      if (named > most_kernels_named) continue;
      lines[node] +=
          label_line(named < most_kernels_named ? concat("kernel ", i, ": ", kernel.name) : "...");
    }
  }
  return lines;
}

}  // namespace

std::string outline_dot(const Outline& outline) {
  NodeMap<std::string> names;
  for (const auto& [name, node] : outline.inputs) names[node] = concat("input ", name);
  for (const auto& [name, node] : outline.state) names[node] = concat("state ", name);
  NodeMap<std::string> kernels = kernel_lines(outline);

  std::string text = "digraph {\n  node [shape=box, fontname=\"sans-serif\"];\n";
  NodeMap<size_t> numbers;
  for (const Node& node : outline.nodes()) {
    const size_t number = numbers.size();
    numbers.emplace(node, number);
    const bool named = names.contains(node);
    text += concat("  n", number, " [label=\"", label_line(named ? names[node] : title_of(node)),
                   label_line(concat(node.dtype(), " ", node.shape())), kernels[node], "\"",
                   named ? ", style=rounded" : "", "];\n");
    for (const Node& source : node.sources()) {
      text += concat("  n", numbers.at(source), " -> n", number, ";\n");
    }
  }
  for (const auto& [role, list] :
       {std::pair("output", &outline.outputs), {"update", &outline.updates}}) {
    for (size_t i = 0; i < list->size(); ++i) {
      const auto& [name, node] = (*list)[i];
      text += concat("  ", role, i, " [label=\"", label_line(concat(role, " ", name)),
                     "\", style=\"rounded,bold\"];\n  n", numbers.at(node), " -> ", role, i, ";\n");
    }
  }
  return text + "}\n";
}

}  // namespace tg
