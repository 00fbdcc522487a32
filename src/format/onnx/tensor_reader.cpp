// A TensorProto's elements, from any of the fields that may hold them.
#include <charconv>

#include "base/error.h"
#include "base/utf8.h"
#include "format/onnx/reader.h"
#include "format/onnx/wire.h"
#include "ops/ops.h"

namespace tg::onnx {
namespace {

using wire::delimited;
using wire::fixed32;
using wire::fixed64;
using wire::Message;
using wire::varint;

struct DataType {
  const char* name;  // null for those that libtg has
  DType dtype;
};

// In the order of TensorProto.DataType.
constexpr DataType data_types[] = {
    {"undefined", DType::Void},      {nullptr, DType::Float32},   {nullptr, DType::UInt8},
    {nullptr, DType::Int8},          {nullptr, DType::UInt16},    {nullptr, DType::Int16},
    {nullptr, DType::Int32},         {nullptr, DType::Int64},     {"string", DType::Void},
    {nullptr, DType::Bool},          {nullptr, DType::Float16},   {nullptr, DType::Float64},
    {nullptr, DType::UInt32},        {nullptr, DType::UInt64},    {"complex64", DType::Void},
    {"complex128", DType::Void},     {nullptr, DType::BFloat16},  {"float8e4m3fn", DType::Void},
    {"float8e4m3fnuz", DType::Void}, {"float8e5m2", DType::Void}, {"float8e5m2fnuz", DType::Void},
    {"uint4", DType::Void},          {"int4", DType::Void},       {"float4e2m1", DType::Void},
    {"float8e8m0", DType::Void},     {"uint2", DType::Void},      {"int2", DType::Void}};

DType dtype_or_void(int64_t code) {
  return code >= 0 && code < std::ssize(data_types) ? data_types[code].dtype : DType::Void;
}

// The field that holds a dtype's elements when raw_data does not. Half types are there as bits.
uint32_t typed_field(DType dtype) {
  switch (dtype) {
    case DType::Float32: return 4;
    case DType::Int64: return 7;
    case DType::Float64: return 10;
    case DType::UInt32:
    case DType::UInt64: return 11;
    default: return 5;
  }
}

SharedBytes typed_elements(Message in, DType dtype, const SharedBytes& file) {
  const uint32_t field = typed_field(dtype);
  const bool is_fixed = dtype == DType::Float32 || dtype == DType::Float64;
  const auto decoded = std::make_shared<std::vector<std::byte>>();
  const auto add = [&](const void* data, size_t size) {
    const auto* first = static_cast<const std::byte*>(data);
    decoded->insert(decoded->end(), first, first + size);
  };
  while (in.next(field)) {
    if (is_fixed && wire::is_packed(in)) {
      const std::span<const std::byte> run = wire::bytes(in);
      // One packed run of floats is laid out as raw_data is.
      if (decoded->empty() && !Message(in).next(field)) return {run, file.owner, file.mapped};
      add(run.data(), run.size());
    } else if (dtype == DType::Float32 && in.tag_and_type() == fixed32(field)) {
      const uint32_t bits = in.get_fixed32();
      add(&bits, sizeof bits);
    } else if (dtype == DType::Float64 && in.tag_and_type() == fixed64(field)) {
      const uint64_t bits = in.get_fixed64();
      add(&bits, sizeof bits);
    } else if (!is_fixed && (wire::is_packed(in) || in.tag_and_type() == varint(field))) {
      wire::for_each_integer(in, [&](int64_t value) {
        if (dtype == DType::Bool) value = value != 0 ? 1 : 0;
        add(&value, size_of(dtype));
      });
    } else {
      in.skip();
    }
  }
  return {*decoded, decoded};
}

uint64_t byte_count(std::string_view key, std::string_view text) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail(Code::Format, "the ", key, " of external data must be a count, not ", quote_name(text));
  }
  return count;
}

void read_external_entry(Message in, ExternalData& data) {
  std::string_view key;
  std::string_view value;
  while (in.next()) {
    switch (in.tag_and_type()) {
      case delimited(1): key = wire::text(in); break;
      case delimited(2): value = wire::text(in); break;
      default: in.skip();
    }
  }
  if (key == "location") data.location = value;
  if (key == "offset") data.offset = byte_count(key, value);
  if (key == "length") data.length = byte_count(key, value);
}

}  // namespace

std::string data_type_name(int64_t code) {
  if (code < 0 || code >= std::ssize(data_types)) return concat("number ", code);
  return data_types[code].name != nullptr ? data_types[code].name
                                          : to_string(data_types[code].dtype);
}

DType dtype_from(int64_t code) {
  const DType dtype = dtype_or_void(code);
  if (dtype != DType::Void) return dtype;
  fail(code == 0 ? Code::Format : Code::Unsupported, "the dtype ", data_type_name(code),
       " is not supported");
}

TensorProto read_tensor(Message message, const SharedBytes& file) {
  TensorProto tensor;
  ExternalData external;
  bool is_raw = false;
  bool is_external = false;
  const auto add_size = [&](int64_t size) {
    if (tensor.dims.size() == ops::max_rank) {
      fail(Code::Format, "a tensor has more than ", ops::max_rank, " axes");
    }
    tensor.dims.push_back(size);
  };
  for (Message in = message; in.next();) {
    switch (in.tag_and_type()) {
      case varint(1):
      case delimited(1): wire::for_each_integer(in, add_size); break;
      case varint(2): tensor.data_type = in.get_int64(); break;
      case delimited(8): tensor.name = wire::text(in); break;
      case delimited(9):
        tensor.elements = {wire::bytes(in), file.owner, file.mapped};
        is_raw = true;
        break;
      case delimited(13): read_external_entry(in.get_message(), external); break;
      case varint(14): is_external = in.get_int64() == 1; break;
      default: in.skip();
    }
  }
  // A dtype that libtg lacks is refused when the tensor is needed, so that the file can be
  // inspected.
  const DType dtype = dtype_or_void(tensor.data_type);
  if (is_external) {
    tensor.external = external;
  } else if (!is_raw && dtype != DType::Void) {
    tensor.elements = typed_elements(message, dtype, file);
  }
  return tensor;
}

}  // namespace tg::onnx
