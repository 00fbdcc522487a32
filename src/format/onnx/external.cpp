#include "format/onnx/external.h"

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <system_error>

#include "base/error.h"
#include "base/utf8.h"

namespace tg::onnx {
namespace {

// Tied weights may share bytes. Without a limit, copies of them could fill any memory.
constexpr uint64_t most_claims_per_byte = 16;

// With its final slash.
std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

// Absolute, and without links.
std::string real_path(const std::string& path) {
  char resolved[PATH_MAX];
  if (realpath(path.c_str(), resolved) == nullptr) {
    fail(Code::Io, "cannot read ", quote_name(path), ": ", std::generic_category().message(errno));
  }
  return resolved;
}

[[noreturn]] void refuse_location(const std::string& location) {
  fail(Code::Format, "its external data, ", quote_name(location),
       ", must be a file inside the model's own folder");
}

}  // namespace

std::string ExternalFiles::resolve(const std::string& location) const {
  if (location.empty() || location[0] == '/' || location.find('\0') != std::string::npos ||
      concat("/", location, "/").find("/../") != std::string::npos) {
    refuse_location(location);
  }
  const std::string folder = folder_of(model_path_);
  std::string path = real_path(folder + location);
  // A download cache links the model and its data into one other folder, which is its own too.
  const std::string own = real_path(folder);
  if (!path.starts_with(own.ends_with('/') ? own : own + "/") &&
      folder_of(path) != folder_of(real_path(model_path_))) {
    refuse_location(location);
  }
  return path;
}

SharedBytes ExternalFiles::read(const ExternalData& data, uint64_t size) {
  if (model_path_.empty()) {
    fail(Code::Unsupported, "it has external data, ", quote_name(data.location),
         ", so the model must be loaded from its path");
  }
  const auto [entry, fresh] = files_.try_emplace(resolve(data.location));
  File& file = entry->second;
  if (fresh) file.contents = map_file(entry->first);
  const uint64_t available = file.contents.bytes.size();
  if (data.length.value_or(size) != size) {
    fail(Code::Format, "its shape needs ", size, " bytes, but its external data has ",
         *data.length);
  }
  if (data.offset > available || size > available - data.offset) {
    fail(Code::Format, "it needs ", size, " bytes from byte ", data.offset, " of ",
         quote_name(data.location), ", which has ", available);
  }
  file.claimed += size;
  if (file.claimed > most_claims_per_byte * available) {
    fail(Code::Format, "too many tensors share the bytes of ", quote_name(data.location));
  }
  return {file.contents.bytes.subspan(data.offset, size), file.contents.owner, true};
}

}  // namespace tg::onnx
