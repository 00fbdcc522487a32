// The table of nodes, each of which refers only to earlier ones, and the devices that they name.
#pragma once

#include <optional>

#include "format/encoding.h"
#include "ir/traverse.h"

namespace tg::format {

// Some thirty times the graph of a large language model's training step.
constexpr size_t most_nodes = size_t{1} << 21;

// The codes are fixed for ever, whatever becomes of the enums.
uint64_t code_of(Op op);
Op read_op(Decoder& in);
// Whether a node's record ends with its device.
inline bool names_device(Op op) {
  return op == Op::Param || op == Op::Copy || op == Op::Collective;
}
void write_dtype(Encoder& out, DType dtype);
// Void only if it is `optional`.
DType read_dtype(Decoder& in, bool optional = false);

// Each function adds to the tables what they lack, and writes references to `out`.
class NodeWriter {
 public:
  void device(Encoder& out, int device);
  void node(Encoder& out, const Node& node);
  void size(Encoder& out, const Sym& size);
  void shape(Encoder& out, const Shape& shape);

  std::string device_section() const;
  std::string node_section() const;

 private:
  void add(const Node& node);

  std::vector<int> devices_;
  NodeMap<size_t> numbers_;
  Encoder records_;
};

// Every node that it gives has passed the verifier, and every size is a formula within the limits.
class NodeReader {
 public:
  // A file that names one device is loaded onto `onto`, unless that is no_device.
  NodeReader(std::string_view devices, std::string_view nodes, int onto);

  const std::vector<int>& devices() const { return devices_; }
  int device(Decoder& in) const { return devices_[in.index(devices_.size())]; }
  const Node& node(Decoder& in) const { return nodes_[in.index(nodes_.size())]; }
  Sym size(Decoder& in) const;
  Shape shape(Decoder& in) const;

 private:
  // Sizes are evaluated and printed by recursion, as trees.
  struct Formula {
    int depth = 1;
    int64_t weight = 1;
  };

  NodeFields read_fields(Decoder& in) const;
  void add(NodeFields fields);
  std::optional<Formula> formula_of(const Node& node) const;
  void require_size(const Node& node) const;

  std::vector<int> devices_;
  Nodes nodes_;
  NodeMap<Formula> formulas_;  // of the nodes that can be sizes
};

}  // namespace tg::format
