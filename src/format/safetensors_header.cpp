// Reading and checking the header of a safetensors file.
#include <cjson/cJSON.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>

#include "base/checked.h"
#include "base/utf8.h"
#include "format/json_reader.h"
#include "format/safetensors.h"
#include "ops/ops.h"

namespace tg {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are used as they are stored");

// In the order of DType.
constexpr const char* dtype_names[] = {"",    "BOOL", "I8",  "I16", "I32",  "I64", "U8",
                                       "U16", "U32",  "U64", "F16", "BF16", "F32", "F64"};

uint64_t header_length(std::span<const std::byte> file) {
  uint64_t length = 0;
  std::memcpy(&length, file.data(), sizeof length);
  return length;
}

template <class... Parts>
[[noreturn]] void refuse(const SafetensorsEntry& entry, const Parts&... parts) {
  fail(Code::Format, "tensor ", quote_name(entry.name), " ", parts...);
}

// Not cJSON's own lookup, which ignores case and duplicates.
const cJSON& field_of(const SafetensorsEntry& entry, const cJSON& object, std::string_view key) {
  const cJSON* found = nullptr;
  for (const cJSON* field = object.child; field != nullptr; field = field->next) {
    if (key != field->string) continue;
    if (found != nullptr) refuse(entry, "has two \"", key, "\" fields");
    found = field;
  }
  if (found == nullptr) refuse(entry, "has no \"", key, "\" field");
  return *found;
}

Ints counts_in(const SafetensorsEntry& entry, const cJSON& object, std::string_view key) {
  const cJSON& list = field_of(entry, object, key);
  if (cJSON_IsArray(&list) == 0) refuse(entry, "must have a list as its \"", key, "\"");
  Ints counts;
  for (const cJSON* item = list.child; item != nullptr; item = item->next) {
    const std::optional<int64_t> count = json_count(*item);
    if (!count) refuse(entry, "must have whole numbers from 0 to 2^53 - 1 in its \"", key, "\"");
    counts.push_back(*count);
  }
  return counts;
}

void check_size(const SafetensorsEntry& entry) {
  if (entry.shape.size() > ops::max_rank) {
    refuse(entry, "has ", entry.shape.size(), " axes, past the limit of ", ops::max_rank);
  }
  int64_t extent = 1;
  for (const int64_t size : entry.shape) {
    extent = saturating_mul(extent, std::max<int64_t>(size, 1));
  }
  if (extent > ops::max_elements) {
    refuse(entry, "has the shape (", join(entry.shape), "), past the limit of 2^48 elements");
  }
  const int64_t bytes = std::ranges::count(entry.shape, 0) > 0 ? 0 : extent * size_of(entry.dtype);
  if (entry.dtype != DType::Void && static_cast<size_t>(bytes) != entry.bytes) {
    refuse(entry, "is ", entry.dtype, " (", join(entry.shape), "), which takes ", bytes,
           " bytes, but its range has ", entry.bytes);
  }
}

SafetensorsEntry entry_from(const char* name, const cJSON& object, size_t data_start) {
  SafetensorsEntry entry;
  entry.name = name;
  if (cJSON_IsObject(&object) == 0) refuse(entry, "must be described by a JSON object");
  const char* dtype = cJSON_GetStringValue(&field_of(entry, object, "dtype"));
  if (dtype == nullptr) refuse(entry, "must have text as its \"dtype\"");
  entry.stored_dtype = dtype;
  if (const auto* known = std::ranges::find(dtype_names, entry.stored_dtype);
      known != std::end(dtype_names)) {
    entry.dtype = static_cast<DType>(known - dtype_names);
  }
  entry.shape = counts_in(entry, object, "shape");
  const Ints range = counts_in(entry, object, "data_offsets");
  if (range.size() != 2 || range[0] > range[1]) {
    refuse(entry, "must have a start and an end, in that order, as its \"data_offsets\"");
  }
  entry.offset = data_start + range[0];
  entry.bytes = range[1] - range[0];
  check_size(entry);
  return entry;
}

void read_metadata(const cJSON& object, SafetensorsHeader& header) {
  if (cJSON_IsNull(&object) != 0) return;
  if (cJSON_IsObject(&object) == 0) fail(Code::Format, "the metadata must be a JSON object");
  for (const cJSON* item = object.child; item != nullptr; item = item->next) {
    if (cJSON_IsString(item) == 0) {
      fail(Code::Format, "the metadata's entry ", quote_name(item->string), " must be text");
    }
    header.metadata.emplace_back(item->string, item->valuestring);
  }
}

using Entries = std::vector<const SafetensorsEntry*>;

// By sorting, since a file could choose names that collide in a hash table.
void check_names(Entries entries) {
  std::ranges::sort(entries, {}, &SafetensorsEntry::name);
  const auto twice = std::ranges::adjacent_find(entries, {}, &SafetensorsEntry::name);
  if (twice != entries.end()) refuse(**twice, "stands twice in the header");
}

// Each byte of the data must belong to exactly one tensor.
void check_ranges(Entries entries, size_t data_start, size_t file_size) {
  std::ranges::sort(entries, {}, [](const SafetensorsEntry* entry) {
    return std::pair(entry->offset, entry->bytes);
  });
  size_t end = data_start;
  const SafetensorsEntry* previous = nullptr;
  for (const SafetensorsEntry* entry : entries) {
    if (entry->offset < end) refuse(*entry, "overlaps tensor ", quote_name(previous->name));
    if (entry->offset > end) refuse(*entry, "follows a hole of ", entry->offset - end, " bytes");
    end += entry->bytes;
    if (end > file_size) {
      refuse(*entry, "ends at byte ", end, ", but the file is cut short at ", file_size);
    }
    previous = entry;
  }
  if (end < file_size) {
    fail(Code::Format, "the file has ", file_size - end, " trailing bytes that no tensor owns");
  }
}

}  // namespace

const char* safetensors_dtype_name(DType dtype) { return dtype_names[static_cast<size_t>(dtype)]; }

bool looks_like_safetensors(std::span<const std::byte> file) {
  if (file.size() <= safetensors_length_bytes || header_length(file) > UINT32_MAX) return false;
  const auto first = static_cast<char>(file[safetensors_length_bytes]);
  return std::string_view("{ \t\n\r").find(first) != std::string_view::npos;
}

SafetensorsHeader read_safetensors_header(std::span<const std::byte> file) {
  if (file.size() < safetensors_length_bytes) {
    fail(Code::Format, "a safetensors file can't be as short as ", file.size(), " bytes");
  }
  const uint64_t length = header_length(file);
  if (length > most_safetensors_header_bytes) {
    fail(Code::Format, "the safetensors header has ", length, " bytes, past the limit of ",
         most_safetensors_header_bytes);
  }
  const size_t data_start = safetensors_length_bytes + length;
  if (data_start > file.size()) {
    fail(Code::Format, "the safetensors header ends at byte ", data_start,
         ", but the file is cut short at ", file.size());
  }

  SafetensorsHeader header;
  bool has_metadata = false;
  const std::string_view text(reinterpret_cast<const char*>(file.data()) + safetensors_length_bytes,
                              length);
  for_each_json_member(text, "the safetensors header", [&](const char* key, const cJSON& value) {
    if (key != safetensors_metadata_key) {
      return header.tensors.push_back(entry_from(key, value, data_start));
    }
    if (std::exchange(has_metadata, true)) fail(Code::Format, key, " stands twice in the header");
    read_metadata(value, header);
  });

  Entries entries;
  for (const SafetensorsEntry& entry : header.tensors) entries.push_back(&entry);
  check_names(entries);
  check_ranges(std::move(entries), data_start, file.size());
  return header;
}

}  // namespace tg
