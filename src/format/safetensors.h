// The safetensors format: a length, a JSON header, and the tensors' bytes.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/file.h"
#include "runtime/named_tensors.h"

namespace tg {

constexpr size_t safetensors_length_bytes = 8;
// The format's own limit.
constexpr size_t most_safetensors_header_bytes = 100'000'000;
constexpr std::string_view safetensors_metadata_key = "__metadata__";

struct SafetensorsEntry {
  std::string name;
  std::string stored_dtype;   // as the file spells it, such as "F32"
  DType dtype = DType::Void;  // Void if libtg has no such dtype
  Ints shape;
  size_t offset = 0;  // from the start of the file
  size_t bytes = 0;
};

using SafetensorsMetadata = std::vector<std::pair<std::string, std::string>>;

struct SafetensorsHeader {
  std::vector<SafetensorsEntry> tensors;  // in the header's order
  SafetensorsMetadata metadata;
};

// The format has no magic number, so this goes by a plausible length and the JSON's first byte.
bool looks_like_safetensors(std::span<const std::byte> file);
const char* safetensors_dtype_name(DType dtype);

// Checks all of the file but its elements, which it does not touch.
SafetensorsHeader read_safetensors_header(std::span<const std::byte> file);

// A tensor lies in the file's own bytes if those have an owner and are aligned, and is otherwise a
// copy. Refuses, by name, a tensor of a dtype that libtg lacks.
NamedTensors read_safetensors(const Device& device, const SharedBytes& file);

// Computes the tensors that are lazy. Refuses a name that the format can't hold.
void write_safetensors(const NamedTensors& tensors, const SafetensorsMetadata& metadata,
                       ByteSink& sink);

}  // namespace tg
