// Element types.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tg {

// The values are those of tg_dtype.
enum class DType : uint8_t {
  Void = 0,
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
};

constexpr bool is_float(DType type) { return type >= DType::Float16; }
constexpr bool is_half(DType type) { return type == DType::Float16 || type == DType::BFloat16; }
constexpr bool is_signed(DType type) { return type >= DType::Int8 && type <= DType::Int64; }
constexpr bool is_unsigned(DType type) { return type >= DType::UInt8 && type <= DType::UInt64; }
constexpr bool is_integer(DType type) { return is_signed(type) || is_unsigned(type); }

constexpr int size_of(DType type) {
  constexpr int sizes[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return sizes[static_cast<int>(type)];
}

inline std::string to_string(DType type) {
  constexpr const char* names[] = {"void",    "bool",     "int8",    "int16",  "int32",
                                   "int64",   "uint8",    "uint16",  "uint32", "uint64",
                                   "float16", "bfloat16", "float32", "float64"};
  return names[static_cast<int>(type)];
}

// The reverse, for any dtype but Void.
inline std::optional<DType> dtype_named(std::string_view name) {
  for (int code = 1; code <= static_cast<int>(DType::Float64); ++code) {
    if (to_string(static_cast<DType>(code)) == name) return static_cast<DType>(code);
  }
  return std::nullopt;
}

}  // namespace tg
