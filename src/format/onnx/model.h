// An ONNX file as plain data. Names point into the Model, and elements into the file's bytes.
#pragma once

#include <cstdint>
#include <forward_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "ir/node.h"

namespace tg {
class Tensor;
}

namespace tg::onnx {

struct Operator;

using Name = std::string_view;

// The dtype of a TensorProto.DataType. Refuses, by name, one that libtg does not have.
DType dtype_from(int64_t code);
std::string data_type_name(int64_t code);

// Where a tensor's elements are, if not in the model's file.
struct ExternalData {
  std::string location;
  uint64_t offset = 0;
  std::optional<uint64_t> length;
};

struct TensorProto {
  Name name;
  int64_t data_type = 0;
  Ints dims;
  SharedBytes elements;  // row-major and little-endian, but perhaps misaligned
  std::optional<ExternalData> external;
  std::shared_ptr<Tensor> loaded;  // takes the place of the elements when the model is opened
};

struct Dimension {
  std::optional<int64_t> size;
  Name name;  // of a size that is not given; may be empty too
};

struct ValueInfo {
  Name name;
  bool is_tensor = false;
  int64_t data_type = 0;
  std::optional<std::vector<Dimension>> shape;
};

// The name of an open size. One that has none is called "VALUE.AXIS".
std::string dimension_name(const ValueInfo& value, size_t axis);

struct GraphProto;

struct Attribute {
  // The values of AttributeProto.AttributeType.
  enum class Kind : uint8_t {
    None,
    Float,
    Int,
    String,
    Tensor,
    Graph,
    Floats,
    Ints,
    Strings,
    Other
  };

  Name name;
  Name reference;  // inside a function: the caller's attribute that this one stands for
  Kind kind = Kind::None;
  // A single value is a list of one.
  std::vector<double> floats;
  Ints ints;
  std::vector<Name> strings;
  std::shared_ptr<TensorProto> tensor;
  std::shared_ptr<GraphProto> graph;
};

struct NodeProto {
  Name name;
  Name domain;  // empty for the standard operators
  Name op_type;
  Name overload;
  std::vector<Name> inputs = {};  // an empty name is an operand that is left out
  std::vector<Name> outputs = {};
  std::vector<Attribute> attributes = {};
  // Set by inline_functions. An operator that is not supported has no definition.
  int64_t opset = 0;
  const Operator* definition = nullptr;
};

// With its domain in front, unless that is the standard one.
std::string full_name(const NodeProto& node);

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::vector<std::shared_ptr<TensorProto>> initializers;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
};

struct Opset {
  Name domain;
  int64_t version = 0;
};

struct FunctionProto {
  Name domain;
  Name name;
  Name overload;
  GraphProto body;
  std::vector<Attribute> defaults;
  std::vector<Opset> opsets;
};

class Model {
 public:
  Model() = default;
  Model(Model&&) = default;

  // A copy that lives as long as the model.
  Name keep(std::string_view text);

  int64_t ir_version = 0;
  Name producer;
  std::vector<Opset> opsets;
  GraphProto graph;
  std::vector<FunctionProto> functions;

 private:
  std::forward_list<std::string> names_;
};

}  // namespace tg::onnx
