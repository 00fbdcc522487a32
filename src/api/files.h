// Files and bytes as users pass them.
#pragma once

#include "api/boundary.h"
#include "base/file.h"
#include "base/utf8.h"

namespace tg::api {

inline std::span<const std::byte> bytes_at(const void* data, size_t nbytes) {
  if (nbytes > 0) not_null(data, "data");
  return {static_cast<const std::byte*>(data), nbytes};
}

// Only the errors of the format lack the path.
template <class Body>
auto with_file(const char* path, const Body& body) {
  const SharedBytes file = map_file(not_null(path, "path"));
  try {
    return body(file);
  } catch (const Error& error) {
    fail(error.code(), quote_name(path), ": ", error.what());
  }
}

}  // namespace tg::api
