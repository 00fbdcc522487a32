// An ONNX file as plain data. Names and elements point into the file's bytes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "ir/node.h"

namespace tg::onnx {

using Name = std::string_view;

// The dtype of a TensorProto.DataType. Refuses, by name, one that libtg does not have.
DType dtype_from(int64_t code);

// Where a tensor's elements are, if not in the model's file.
struct ExternalData {
  Name location;
  uint64_t offset = 0;
  std::optional<uint64_t> length;
};

struct TensorProto {
  Name name;
  int64_t data_type = 0;
  Ints dims;
  SharedBytes elements;  // row-major and little-endian, but perhaps misaligned
  std::optional<ExternalData> external;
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
  std::shared_ptr<const TensorProto> tensor;
  std::shared_ptr<const GraphProto> graph;
};

struct NodeProto {
  Name name;
  Name domain;  // empty for the standard operators
  Name op_type;
  Name overload;
  std::vector<Name> inputs;  // an empty name is an operand that is left out
  std::vector<Name> outputs;
  std::vector<Attribute> attributes;
};

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::vector<TensorProto> initializers;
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

struct Model {
  SharedBytes file;
  int64_t ir_version = 0;
  Name producer;
  std::vector<Opset> opsets;
  GraphProto graph;
  std::vector<FunctionProto> functions;
};

}  // namespace tg::onnx
