#include "format/safetensors.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <numeric>

#include "base/checked.h"
#include "base/utf8.h"
#include "format/file_buffer.h"
#include "format/json.h"
#include "format/json_reader.h"
#include "ir/variable.h"
#include "runtime/access.h"

namespace tg {
namespace {

void require_implemented(const SafetensorsEntry& entry) {
  if (entry.dtype == DType::Void) {
    fail(Code::Unsupported, "tensor ", quote_name(entry.name), " has the dtype ",
         quote_name(entry.stored_dtype), ", which libtg does not have");
  }
}

TensorPtr tensor_from(const Device& device, const SharedBytes& file,
                      const SafetensorsEntry& entry) {
  return tensor_in_file(device, entry.dtype, {entry.shape.begin(), entry.shape.end()}, file,
                        file.bytes.subspan(entry.offset, entry.bytes));
}

SafetensorsEntry entry_for(const std::string& name, const Tensor& tensor) {
  if (name == safetensors_metadata_key || !is_utf8(name)) {
    fail(Code::Argument, "a tensor in a safetensors file can't be named ", quote_name(name),
         ": a name is UTF-8, and not ", safetensors_metadata_key);
  }
  const Type type = tensor.type();
  SafetensorsEntry entry;
  entry.name = name;
  entry.dtype = type.visible_dtype();
  entry.bytes = size_of(entry.dtype);
  for (const Sym& size : type.shape) {
    const std::optional<int64_t> number = known_value(size);
    if (!number) fail(Code::Jit, "the shape of ", quote_name(name), " may change in a replay");
    entry.shape.push_back(*number);
    entry.bytes *= *number;
  }
  return entry;
}

void add_metadata(const Json& header, const SafetensorsMetadata& metadata) {
  if (metadata.size() > most_values_in_member) {
    fail(Code::Unsupported, "the metadata has ", metadata.size(), " entries, past the limit of ",
         most_values_in_member);
  }
  const Json object = header.add_object(safetensors_metadata_key.data());
  for (const auto& [name, text] : metadata) {
    if (!is_utf8(name) || !is_utf8(text) || text.find('\0') != std::string::npos) {
      fail(Code::Argument, "the metadata ", quote_name(name), " must be UTF-8, with no zero byte");
    }
    object.add_text(name.c_str(), text);
  }
}

// Padded so that the data starts on a cache line. Offsets count from there.
std::string header_text(const std::vector<SafetensorsEntry>& entries,
                        const SafetensorsMetadata& metadata) {
  const JsonDocument document;
  if (!metadata.empty()) add_metadata(document.root(), metadata);
  for (const SafetensorsEntry& entry : entries) {
    const Json object = document.root().add_object(entry.name.c_str());
    object.add_text("dtype", safetensors_dtype_name(entry.dtype));
    const Json shape = object.add_array("shape");
    for (const int64_t size : entry.shape) shape.add_integer(nullptr, size);
    const Json range = object.add_array("data_offsets");
    range.add_integer(nullptr, static_cast<int64_t>(entry.offset));
    range.add_integer(nullptr, static_cast<int64_t>(entry.offset + entry.bytes));
  }
  std::string text = document.text();
  const auto unpadded = static_cast<int64_t>(safetensors_length_bytes + text.size());
  text.append(round_up(unpadded, buffer_alignment) - unpadded, ' ');
  if (text.size() > most_safetensors_header_bytes) {
    fail(Code::Unsupported, "the safetensors header would have ", text.size(),
         " bytes, past the limit of ", most_safetensors_header_bytes);
  }
  return text;
}

void write_elements(const TensorPtr& tensor, size_t bytes, ByteSink& sink) {
  const Type type = tensor->type();
  if (type.dtype == type.visible_dtype() && !is_gpu(type.device) &&
      active_recorder(*tensor->context()) == nullptr) {
    const Elements elements = elements_of({tensor})[0];
    return sink.write({elements.data, bytes});
  }
  // Reading converts a weak scalar, fetches from a GPU, and refuses what a capture must not freeze.
  const BufferPtr copy = tensor->context()->allocate(static_cast<int64_t>(bytes));
  read(tensor, copy->data(), bytes);
  sink.write({copy->data(), bytes});
}

// In one go, so that they share their common work. Any of another context follow one by one.
void realize_together(const Tensors& tensors) {
  Tensors lazy;
  std::ranges::copy_if(tensors, std::back_inserter(lazy), [&](const TensorPtr& tensor) {
    return tensor->context() == tensors[0]->context() && !is_realized(tensor);
  });
  realize(lazy);
}

}  // namespace

NamedTensors read_safetensors(const Device& device, const SharedBytes& file) {
  SafetensorsHeader header = read_safetensors_header(file.bytes);
  std::ranges::for_each(header.tensors, require_implemented);
  NamedTensors loaded;
  for (SafetensorsEntry& entry : header.tensors) {
    loaded.tensors.push_back(tensor_from(device, file, entry));
    loaded.names.push_back(std::move(entry.name));
  }
  return loaded;
}

void write_safetensors(const NamedTensors& tensors, const SafetensorsMetadata& metadata,
                       ByteSink& sink) {
  std::vector<SafetensorsEntry> entries;
  for (size_t i = 0; i < tensors.names.size(); ++i) {
    entries.push_back(entry_for(tensors.names[i], *tensors.tensors[i]));
  }
  // The format allows no padding, but with the widest elements first all are aligned.
  std::vector<size_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::pair(-size_of(entries[i].dtype), i); });
  int64_t end = 0;
  for (const size_t i : order) {
    entries[i].offset = end;
    end = checked_add(end, static_cast<int64_t>(entries[i].bytes));
  }

  const std::string header = header_text(entries, metadata);
  realize_together(tensors.tensors);
  const uint64_t length = header.size();
  sink.write(std::as_bytes(std::span(&length, 1)));
  sink.write_text(header);
  for (const size_t i : order) {
    if (entries[i].bytes > 0) write_elements(tensors.tensors[i], entries[i].bytes, sink);
  }
}

}  // namespace tg
