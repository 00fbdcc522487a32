// Writes nodes, each after its sources.
#include <algorithm>

#include "format/node_table.h"
#include "ir/sym.h"
#include "runtime/context.h"

namespace tg::format {

void NodeWriter::device(Encoder& out, int device) {
  const size_t place = std::ranges::find(devices_, device) - devices_.begin();
  if (place == devices_.size()) devices_.push_back(device);
  out.number(place);
}

void NodeWriter::node(Encoder& out, const Node& node) {
  const auto is_new = [&](const Node& each) { return !numbers_.contains(each); };
  if (is_new(node)) {
    for (const Node& each : topological_order(std::span(&node, 1), is_new)) {
      if (is_new(each)) add(each);
    }
  }
  out.number(numbers_.at(node));
}

void NodeWriter::size(Encoder& out, const Sym& size) {
  out.flag(!size.is_constant());
  size.is_constant() ? out.integer(size.constant()) : node(out, size.node());
}

void NodeWriter::shape(Encoder& out, const Shape& shape) {
  out.number(shape.size());
  for (const Sym& each : shape) size(out, each);
}

void NodeWriter::add(const Node& node) {
  // Apart from the table, to which the shape may first add its formulas.
  Encoder record;
  record.number(code_of(node.op()));
  write_dtype(record, node.dtype());
  shape(record, node.shape());
  record.number(node.sources().size());
  for (const Node& source : node.sources()) record.number(numbers_.at(source));
  Ints args = node.args();
  if (const int place = operation_argument(node.op()); place >= 0) {
    args[place] = static_cast<int64_t>(code_of(static_cast<Op>(args[place])));
  }
  record.integers(args);
  if (node.op() == Op::Var || node.op() == Op::Composite) record.text(node.name());
  if (names_device(node.op())) device(record, node.device());
  records_.append(record.bytes());
  numbers_.emplace(node, numbers_.size());
}

std::string NodeWriter::device_section() const {
  Encoder names;
  for (const int device : devices_) names.text(device_name(device));
  return table_of(devices_.size(), names);
}

std::string NodeWriter::node_section() const { return table_of(numbers_.size(), records_); }

}  // namespace tg::format
