// Fields of protocol buffers, as protozero reads them.
#pragma once

#include <protozero/pbf_reader.hpp>
#include <span>
#include <string_view>

namespace tg::onnx::wire {

using Message = protozero::pbf_reader;

// For `switch (message.tag_and_type())`. A field of another wire type is then an unknown one, as it
// is for protobuf itself.
constexpr uint32_t varint(uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::varint);
}
constexpr uint32_t fixed32(uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::fixed32);
}
constexpr uint32_t fixed64(uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::fixed64);
}
constexpr uint32_t delimited(uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}

inline bool is_packed(const Message& message) {
  return message.wire_type() == protozero::pbf_wire_type::length_delimited;
}

inline std::string_view text(Message& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

inline std::span<const std::byte> bytes(Message& message) {
  return std::as_bytes(std::span<const char>(text(message)));
}

// Calls `visit` with each value in one occurrence of a repeated field, packed or not.
template <class Visit>
void for_each_integer(Message& message, const Visit& visit) {
  if (!is_packed(message)) return visit(message.get_int64());
  for (const int64_t value : message.get_packed_int64()) visit(value);
}

}  // namespace tg::onnx::wire
