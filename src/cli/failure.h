// How the command fails: an exception that carries the exit status and the message.
#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>

namespace tg::cli {

// Scripts rely on these numbers.
enum class Exit : uint8_t {
  Success = 0,
  Failure = 1,
  Usage = 2,
  Io = 3,
  Format = 4,
  Mismatch = 5,
  Unsupported = 6,
  Memory = 7,
};

struct Failure : std::runtime_error {
  Failure(Exit exit, const std::string& message) : std::runtime_error(message), status(exit) {}
  Exit status;
};

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn]] void fail(Exit status, const Parts&... parts) {
  throw Failure(status, concat(parts...));
}

}  // namespace tg::cli
