#include "format/files.h"

#include <cstring>

#include "format/file_buffer.h"
#include "format/json.h"
#include "format/onnx/reader.h"
#include "format/onnx/source.h"
#include "format/safetensors.h"

namespace tg::format {
namespace {

enum class Format : uint8_t { Libtg, Safetensors, Onnx };

Format format_of(std::span<const std::byte> file) {
  if (has_magic(file)) return Format::Libtg;
  require(!file.empty(), "the file is empty");
  if (looks_like_safetensors(file)) return Format::Safetensors;
  require(onnx::looks_like_onnx(file),
          "it is neither a libtg file, a safetensors file nor an ONNX model");
  return Format::Onnx;
}

Objects dict_of(const NamedTensors& named) {
  Objects objects;
  auto entries = std::make_shared<Entries>();
  for (size_t i = 0; i < named.names.size(); ++i) {
    objects.push_back({Kind::Tensor, named.tensors[i]});
    entries->emplace_back(named.names[i], i);
  }
  objects.push_back({Kind::Dict, std::move(entries)});
  return objects;
}

Source copying_from_mapping(std::span<const std::byte> rest) {
  const auto read = [rest](std::span<std::byte> out) mutable {
    while (!out.empty()) {
      const auto piece = rest.first(std::min(out.size(), copied_at_once));
      std::memcpy(out.data(), piece.data(), piece.size());
      drop_mapped_pages(piece);
      out = out.subspan(piece.size());
      rest = rest.subspan(piece.size());
    }
  };
  return {.read = read, .size = rest.size()};
}

std::string inspect_safetensors(std::span<const std::byte> file) {
  const SafetensorsHeader header = read_safetensors_header(file);
  const JsonDocument document;
  document.root().add_text("format", "safetensors");
  document.root().add_integer("bytes", std::ssize(file));
  const Json objects = document.root().add_array("objects");
  for (const SafetensorsEntry& tensor : header.tensors) {
    const Json entry = objects.add_object();
    entry.add_text("kind", "tensor");
    entry.add_text("dtype",
                   tensor.dtype != DType::Void ? to_string(tensor.dtype) : tensor.stored_dtype);
    const Json shape = entry.add_array("shape");
    for (const int64_t size : tensor.shape) shape.add_integer(nullptr, size);
  }
  const Json dict = objects.add_object();
  dict.add_text("kind", "dict");
  const Json entries = dict.add_array("entries");
  for (size_t i = 0; i < header.tensors.size(); ++i) {
    const Json entry = entries.add_object();
    entry.add_text("name", header.tensors[i].name);
    entry.add_integer("object", static_cast<int64_t>(i));
  }
  document.root().add_integer("root", std::ssize(header.tensors));
  const Json metadata = document.root().add_array("metadata");
  for (const auto& [name, value] : header.metadata) {
    const Json entry = metadata.add_object();
    entry.add_text("name", name);
    entry.add_text("value", value);
  }
  return document.text();
}

}  // namespace

Objects load_file(const SharedBytes& file, const Device& device, const Options& options,
                  const std::string& path) {
  const Format format = format_of(file.bytes);
  if (format == Format::Onnx) {
    const onnx::Source model = onnx::open_model(file, path, device, options);
    return {{Kind::Graph, std::make_shared<Graph>(onnx::import_graph(model, {}, options))}};
  }
  for (const char* key : {"dims", "outputs"}) {
    if (options.has(key)) fail(Code::Argument, "option ", key, " is for ONNX models");
  }
  SharedBytes used = file;
  if (!options.flag("map", true)) used.owner = nullptr;
  if (format == Format::Safetensors) return dict_of(read_safetensors(device, used));
  const bool copies_mapping = used.mapped && !used.owner;
  return load(copies_mapping ? copying_from_mapping(used.bytes) : Source{used}, device, options);
}

std::string inspect_file(std::span<const std::byte> file, const Options& options) {
  switch (format_of(file)) {
    case Format::Safetensors: return inspect_safetensors(file);
    case Format::Onnx: return onnx::inspect(file);
    default: return inspect({.file = {file}}, options);
  }
}

}  // namespace tg::format
