// The Params of a graph that is being imported, and what can be worked out from those whose
// elements are known. That is done on the host, so loading compiles nothing.
#pragma once

#include <map>
#include <optional>

#include "ir/traverse.h"
#include "runtime/tensor.h"

namespace tg::onnx {

// Enough for any shape, or a list of pads. Larger results are left to kernels.
constexpr int64_t most_folded_elements = 64;

// Integers that are all 0, as zero points mostly are. They take no memory in a graph.
bool is_integer_zeros(const TensorPtr& tensor);

// Stops a model that would take too long to load, such as one with a loop of a billion turns.
class Budget {
 public:
  // For a model of this many nodes.
  explicit Budget(int64_t nodes);

  // One unit is an element in the interpreter.
  void spend(int64_t work);
  bool is_spent() const { return left_ < 0; }

 private:
  int64_t left_;
};

class Leaves {
 public:
  enum class Role : uint8_t { Input, Constant, State };
  struct Leaf {
    Role role;
    std::string name;
    Node param;
    TensorPtr tensor = nullptr;  // null for an input, and for a table
    std::string table = {};      // the elements of a constant that was worked out here
  };

  Leaves(Device device, Budget& budget) : device_(std::move(device)), budget_(budget) {}

  Node add(Role role, std::string_view name, const Type& type, TensorPtr tensor = nullptr);
  // A constant of the model, which has one Param however often it is asked for.
  Node constant(const TensorPtr& tensor);
  // The tensor with these elements, which are scalars of `dtype` that depend on no Param.
  Node literal(DType dtype, const Shape& shape, const Nodes& elements);
  Node table(DType dtype, const Shape& shape, std::span<const Scalar> elements);

  // Refuses a size whose formula has grown too large to print or to evaluate.
  void check_sizes(const Shape& shape);
  // x as a literal if it is small and can be worked out cheaply, and otherwise x.
  Node fold(const Node& x);
  // Row-major, each a constant or a formula of variables. Refuses with what stands in the way.
  Nodes elements_of(const Node& x);

  const Leaf& leaf_of(const Node& param) const { return leaves_[param.arg(0)]; }
  const std::vector<Leaf>& all() const { return leaves_; }
  // The value that a graph holds for a constant.
  ValuePtr value_of(const Leaf& constant) const;

 private:
  int64_t cost_of(const Node& x);
  std::optional<Nodes> evaluate(const Node& x);
  std::vector<Scalar> compute(const Node& x);
  [[noreturn]] void refuse(const Node& x) const;

  Device device_;
  Budget& budget_;
  std::vector<Leaf> leaves_;  // by the index of the Param
  std::map<const Tensor*, Node> constants_;
  std::map<std::string, Node> tables_;  // by their dtype and elements
  NodeMap<int64_t> costs_;
};

}  // namespace tg::onnx
