// The immutable, hash-consed node: two nodes are equal exactly when they are the same object.
// Nodes hold no memory and no state, so any thread and any context may share them.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ir/dtype.h"
#include "ir/op.h"
#include "ir/scalar.h"

namespace tg {

class Sym;
struct NodeData;
struct NodeFields;
using Shape = std::vector<Sym>;
using Ints = std::vector<int64_t>;

// A context's devices are numbered. A node that depends on no tensor is on none.
constexpr int no_device = -1;

// The least and the greatest value of an int64 scalar.
struct Range {
  int64_t min = INT64_MIN;
  int64_t max = INT64_MAX;
};

class Node {
 public:
  Node() = default;
  explicit Node(NodeFields fields);
  Node(const Node& other) noexcept;
  Node(Node&& other) noexcept : data_(std::exchange(other.data_, nullptr)) {}
  Node& operator=(Node other) noexcept {
    std::swap(data_, other.data_);
    return *this;
  }
  ~Node();

  explicit operator bool() const { return data_ != nullptr; }
  friend bool operator==(const Node& a, const Node& b) { return a.data_ == b.data_; }

  const NodeFields& fields() const;
  Op op() const;
  DType dtype() const;
  int device() const;
  const Shape& shape() const;
  int rank() const;
  const Sym& dim(int64_t axis) const;
  const std::vector<Node>& sources() const;
  const Node& source(size_t index) const;
  const Ints& args() const;
  int64_t arg(size_t index) const;
  const std::string& name() const;

  // Of the structure alone, so it is the same in every process.
  uint64_t hash() const;
  Range range() const;
  // A bit for the id of each Axis that the value depends on.
  uint64_t axes() const;
  // Whether a Var is among the sources or sizes, at any depth.
  bool has_variables() const;

 private:
  static void destroy(NodeData* data) noexcept;
  NodeData* data_ = nullptr;
};

using Nodes = std::vector<Node>;

// A size or an index: a constant plus multiples of atoms, in one canonical form. See sym.h.
class Sym {
 public:
  struct Term {
    Node atom;
    int64_t coefficient;
    friend bool operator==(const Term&, const Term&) = default;
  };

  Sym(int64_t value = 0) : constant_(value) {}  // NOLINT(google-explicit-constructor)
  // From an int64 scalar.
  explicit Sym(const Node& node);
  Sym(std::vector<Term> terms, int64_t constant);

  bool is_constant() const { return terms_.empty(); }
  int64_t constant() const { return constant_; }
  const std::vector<Term>& terms() const { return terms_; }
  Range range() const;
  int64_t min() const { return range().min; }
  int64_t max() const { return range().max; }
  uint64_t axes() const;
  // As an int64 scalar, which is also a tensor of rank 0.
  Node node() const;
  // Equal for every value of the variables.
  friend bool operator==(const Sym&, const Sym&) = default;

 private:
  std::vector<Term> terms_;
  int64_t constant_ = 0;
};

struct NodeFields {
  Op op = Op::Group;
  DType dtype = DType::Void;
  Shape shape = {};
  Nodes sources = {};
  Ints args = {};
  std::string name = {};
  // Given for Param, Copy and Collective. Any other node takes it from its sources.
  int device = no_device;
  friend bool operator==(const NodeFields&, const NodeFields&) = default;
};

struct NodeData {
  NodeFields fields;
  uint64_t hash = 0;
  uint64_t axes = 0;
  Range range;
  bool has_variables = false;
  std::atomic<int64_t> references = 1;
  NodeData* next = nullptr;  // in its bucket of the table, then in the list of those to delete
};

inline Node::Node(const Node& other) noexcept : data_(other.data_) {
  if (data_ != nullptr) data_->references.fetch_add(1, std::memory_order_relaxed);
}
inline Node::~Node() {
  if (data_ != nullptr && data_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    destroy(data_);
  }
}
inline const NodeFields& Node::fields() const { return data_->fields; }
inline Op Node::op() const { return fields().op; }
inline DType Node::dtype() const { return fields().dtype; }
inline int Node::device() const { return fields().device; }
inline const Shape& Node::shape() const { return fields().shape; }
inline int Node::rank() const { return static_cast<int>(shape().size()); }
inline const Sym& Node::dim(int64_t axis) const { return shape()[axis]; }
inline const Nodes& Node::sources() const { return fields().sources; }
inline const Node& Node::source(size_t index) const { return sources()[index]; }
inline const Ints& Node::args() const { return fields().args; }
inline int64_t Node::arg(size_t index) const { return args()[index]; }
inline const std::string& Node::name() const { return fields().name; }
inline uint64_t Node::hash() const { return data_->hash; }
inline Range Node::range() const { return data_->range; }
inline uint64_t Node::axes() const { return data_->axes; }
inline bool Node::has_variables() const { return data_->has_variables; }

// These build a node as given, with no broadcasting, promotion or checks.
Node param(int64_t index, DType dtype, Shape shape, int device);
Node constant(Scalar value, Shape shape = {});
inline Node boolean(bool value) { return constant({DType::Bool, value ? 1 : 0}); }
Node group(Nodes nodes);
// The dtype is bool for a comparison, and otherwise that of the operands that give the value.
Node elementwise(Op op, Nodes sources);
// Cast, Bitcast or Weak.
Node convert(Op op, const Node& x, DType dtype);
Node with_sources(const Node& node, Nodes sources);

// The value of a Const.
inline Scalar value_of(const Node& node) { return {node.dtype(), node.arg(0)}; }

}  // namespace tg

template <>
struct std::hash<tg::Node> {
  size_t operator()(const tg::Node& node) const noexcept { return node.hash(); }
};
