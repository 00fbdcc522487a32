// The field numbers are those of onnx.proto.
#include "format/onnx/reader.h"

#include "base/error.h"
#include "format/onnx/wire.h"

namespace tg::onnx {
namespace {

using wire::delimited;
using wire::fixed32;
using wire::Message;
using wire::varint;

constexpr uint32_t ir_version_field = varint(1);
constexpr uint32_t graph_field = delimited(7);

Message message_in(std::span<const std::byte> file) {
  return {reinterpret_cast<const char*>(file.data()), file.size()};
}

class Reader {
 public:
  explicit Reader(const SharedBytes& file) : file_(file) {}

  Model read() {
    bool has_graph = false;
    for (Message in = message_in(file_.bytes); in.next();) {
      switch (in.tag_and_type()) {
        case ir_version_field: model_.ir_version = in.get_int64(); break;
        case delimited(2): model_.producer = name(in); break;
        case graph_field:
          read_graph(part(in), model_.graph, 0);
          has_graph = true;
          break;
        case delimited(8): model_.opsets.push_back(opset(part(in))); break;
        case delimited(25): model_.functions.push_back(function(part(in))); break;
        default: in.skip();
      }
    }
    if (!has_graph) fail(Code::Format, "the ONNX model has no graph");
    return std::move(model_);
  }

 private:
  void count() {
    if (++parts_ > most_parts) fail(Code::Format, "the ONNX model has more than 2^21 parts");
  }

  Message part(Message& in) {
    count();
    return in.get_message();
  }

  Name name(Message& in) {
    count();
    return model_.keep(wire::text(in));
  }

  Name domain(Message& in) {
    const Name text = name(in);
    return text == "ai.onnx" ? Name() : text;
  }

  Opset opset(Message in) {
    Opset opset;
    while (in.next()) {
      switch (in.tag_and_type()) {
        case delimited(1): opset.domain = domain(in); break;
        case varint(2): opset.version = in.get_int64(); break;
        default: in.skip();
      }
    }
    return opset;
  }

  TensorProto tensor(Message in) {
    TensorProto tensor = read_tensor(in, file_);
    tensor.name = model_.keep(tensor.name);
    return tensor;
  }

  Dimension dimension(Message in) {
    Dimension dimension;
    while (in.next()) {
      switch (in.tag_and_type()) {
        case varint(1): dimension.size = in.get_int64(); break;
        case delimited(2): dimension.name = name(in); break;
        default: in.skip();
      }
    }
    // Some exporters write -1, "?" or "None" for a size that they know nothing of.
    if (dimension.size.value_or(0) < 0) dimension.size.reset();
    if (dimension.name == "?" || dimension.name == "None") dimension.name = {};
    return dimension;
  }

  void read_tensor_type(Message in, ValueInfo& info) {
    info.is_tensor = true;
    while (in.next()) {
      switch (in.tag_and_type()) {
        case varint(1): info.data_type = in.get_int64(); break;
        case delimited(2):
          info.shape.emplace();
          for (Message shape = part(in);
               shape.next(1, protozero::pbf_wire_type::length_delimited);) {
            info.shape->push_back(dimension(part(shape)));
          }
          break;
        default: in.skip();
      }
    }
  }

  ValueInfo value_info(Message in) {
    ValueInfo info;
    while (in.next()) {
      switch (in.tag_and_type()) {
        case delimited(1): info.name = name(in); break;
        case delimited(2):
          for (Message type = part(in); type.next(1, protozero::pbf_wire_type::length_delimited);) {
            read_tensor_type(part(type), info);
          }
          break;
        default: in.skip();
      }
    }
    return info;
  }

  static Attribute::Kind kind_from(int64_t code) {
    constexpr auto other = static_cast<int64_t>(Attribute::Kind::Other);
    return static_cast<Attribute::Kind>(code >= 0 && code < other ? code : other);
  }

  Attribute attribute(Message in, int depth) {
    Attribute out;
    while (in.next()) {
      switch (in.tag_and_type()) {
        case delimited(1): out.name = name(in); break;
        case delimited(21): out.reference = name(in); break;
        case varint(20): out.kind = kind_from(in.get_int64()); break;
        case fixed32(2): out.floats = {in.get_float()}; break;
        case varint(3): out.ints = {in.get_int64()}; break;
        case delimited(4): out.strings = {name(in)}; break;
        case delimited(5): out.tensor = std::make_shared<TensorProto>(tensor(part(in))); break;
        case delimited(6):
          out.graph = std::make_shared<GraphProto>();
          read_graph(part(in), *out.graph, depth + 1);
          break;
        case fixed32(7): out.floats.push_back(in.get_float()); break;
        case delimited(7):
          for (const float value : in.get_packed_float()) out.floats.push_back(value);
          break;
        case varint(8):
        case delimited(8):
          wire::for_each_integer(in, [&](int64_t value) { out.ints.push_back(value); });
          break;
        case delimited(9): out.strings.push_back(name(in)); break;
        default: in.skip();
      }
    }
    // A writer for proto3 leaves out a value that is 0 or empty.
    if (out.kind == Attribute::Kind::Float) out.floats.resize(1);
    if (out.kind == Attribute::Kind::Int) out.ints.resize(1);
    if (out.kind == Attribute::Kind::String) out.strings.resize(1);
    return out;
  }

  NodeProto node(Message in, int depth) {
    NodeProto node;
    while (in.next()) {
      switch (in.tag_and_type()) {
        case delimited(1): node.inputs.push_back(name(in)); break;
        case delimited(2): node.outputs.push_back(name(in)); break;
        case delimited(3): node.name = name(in); break;
        case delimited(4): node.op_type = name(in); break;
        case delimited(5): node.attributes.push_back(attribute(part(in), depth)); break;
        case delimited(7): node.domain = domain(in); break;
        case delimited(8): node.overload = name(in); break;
        default: in.skip();
      }
    }
    return node;
  }

  void read_graph(Message in, GraphProto& graph, int depth) {
    if (depth > deepest_nesting) {
      fail(Code::Format, "the ONNX model's graphs are nested more than ", deepest_nesting, " deep");
    }
    while (in.next()) {
      switch (in.tag_and_type()) {
        case delimited(1): graph.nodes.push_back(node(part(in), depth)); break;
        case delimited(5):
          graph.initializers.push_back(std::make_shared<TensorProto>(tensor(part(in))));
          break;
        case delimited(11): graph.inputs.push_back(value_info(part(in))); break;
        case delimited(12): graph.outputs.push_back(value_info(part(in))); break;
        case delimited(15): fail(Code::Unsupported, "sparse initializers are not supported");
        default: in.skip();
      }
    }
  }

  FunctionProto function(Message in) {
    FunctionProto function;
    while (in.next()) {
      switch (in.tag_and_type()) {
        case delimited(1): function.name = name(in); break;
        case delimited(4): function.body.inputs.emplace_back().name = name(in); break;
        case delimited(5): function.body.outputs.emplace_back().name = name(in); break;
        case delimited(7): function.body.nodes.push_back(node(part(in), 1)); break;
        case delimited(9): function.opsets.push_back(opset(part(in))); break;
        case delimited(10): function.domain = domain(in); break;
        case delimited(11): function.defaults.push_back(attribute(part(in), 1)); break;
        case delimited(13): function.overload = name(in); break;
        default: in.skip();
      }
    }
    return function;
  }

  const SharedBytes& file_;
  Model model_;
  size_t parts_ = 0;
};

}  // namespace

bool looks_like_onnx(std::span<const std::byte> file) {
  // Every known writer begins with the version, but fields may come in any order.
  if (!file.empty() && file[0] == std::byte{ir_version_field}) return true;
  bool has_version = false;
  bool has_graph = false;
  try {
    for (Message in = message_in(file); in.next(); in.skip()) {
      has_version |= in.tag_and_type() == ir_version_field;
      has_graph |= in.tag_and_type() == graph_field;
    }
  } catch (const protozero::exception&) {
    return false;
  }
  return has_version && has_graph;
}

Model read_model(const SharedBytes& file) {
  if (!looks_like_onnx(file.bytes)) fail(Code::Format, "it is not an ONNX model");
  try {
    return Reader(file).read();
  } catch (const protozero::end_of_buffer_exception&) {
    fail(Code::Format, "the ONNX model is cut short or damaged: a field reaches past its end");
  } catch (const protozero::exception&) {
    fail(Code::Format, "the ONNX model is damaged: it is not a valid protocol buffer");
  }
}

}  // namespace tg::onnx
