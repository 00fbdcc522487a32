// Any bytes are refused, or give tensors that survive being written and read again.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "format/safetensors.h"

using namespace tg;

namespace {

std::string rewritten(const SharedBytes& file) {
  static const Device device = {std::make_shared<Context>("threads=1 compiler=off cache=off")};
  StringSink sink;
  write_safetensors(read_safetensors(device, file), {}, sink);
  return sink.text;
}

void try_file(const std::vector<std::byte>& bytes) {
  std::string first;
  try {
    first = rewritten({bytes, std::make_shared<int>()});
  } catch (const Error& error) {
    if (error.code() != Code::Format && error.code() != Code::Unsupported) std::abort();
    return;
  }
  if (rewritten({std::as_bytes(std::span(first))}) != first) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto input = std::as_bytes(std::span(data, size));
  std::vector<std::byte> bytes(input.begin(), input.end());
  try_file(bytes);
  if (size < safetensors_length_bytes) return 0;

  // Few mutations keep the length right, so try also a header that ends at the first zero byte.
  const auto header = bytes.begin() + safetensors_length_bytes;
  const uint64_t length = std::find(header, bytes.end(), std::byte{0}) - header;
  std::memcpy(bytes.data(), &length, sizeof length);
  try_file(bytes);
  return 0;
}
