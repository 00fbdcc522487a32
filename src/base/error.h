// The one exception type. It is thrown anywhere and caught at the C boundary.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <utility>

#include "base/text.h"

namespace tg {

// The values are those of tg_code.
enum class Code : uint8_t {
  Argument = 1,
  Shape,
  DType,
  Device,
  Memory,
  Io,
  Format,
  Jit,
  Unsupported,
  Cancelled,
  Internal,
};

// A message states the facts; the C boundary puts the operation's name in front.
class Error : public std::exception {
 public:
  Error(Code code, std::string message) : code_(code), message_(std::move(message)) {}
  Code code() const { return code_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  Code code_;
  std::string message_;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Code code, const Parts&... parts) {
  throw Error(code, concat(parts...));
}

// For what only a fault in libtg can make false.
inline void ensure(bool condition, const char* what) {
  if (!condition) fail(Code::Internal, "internal error: ", what);
}

}  // namespace tg
