// The layout of DLPack 1, from its specification. Debian's header is of an earlier version.
#pragma once

#include <cstdint>

namespace tg::dlpack {

constexpr uint32_t major_version = 1;
constexpr int32_t cpu = 1;
constexpr uint64_t read_only = 1;

enum class Kind : uint8_t { Int = 0, UInt = 1, Float = 2, BFloat = 4, Bool = 6 };

struct Element {
  Kind kind;
  uint8_t bits;
  uint16_t lanes;
  friend bool operator==(const Element&, const Element&) = default;
};

struct Array {
  void* data;
  int32_t device_type;
  int32_t device_id;
  int32_t ndim;
  Element element;
  int64_t* shape;
  int64_t* strides;  // in elements; null for row-major
  uint64_t byte_offset;
};

}  // namespace tg::dlpack

// Up to the deleter, this is the same in every version.
struct DLManagedTensorVersioned {
  uint32_t major;
  uint32_t minor;
  void* owner;
  void (*deleter)(DLManagedTensorVersioned* self);
  uint64_t flags;
  tg::dlpack::Array array;
};
