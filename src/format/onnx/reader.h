// From the bytes of an ONNX file to a Model. Nothing in a file is trusted.
#pragma once

#include "format/onnx/model.h"

namespace protozero {
class pbf_reader;
}

namespace tg::onnx {

// Graphs inside attributes, and functions that call functions, are walked by recursion.
constexpr int deepest_nesting = 32;
// Of nodes, attributes, names and the like. Each takes a hundred times the two bytes that it needs
// in a file, and the largest published models have a tenth as many.
constexpr size_t most_parts = size_t{1} << 21;

// Whether the file is a model or the start of one. The format has no magic number.
bool looks_like_onnx(std::span<const std::byte> file);

// Refuses, with Code::Format, what is damaged or past the limits. Reads no external data.
Model read_model(const SharedBytes& file);

// The name is a view of the file.
TensorProto read_tensor(protozero::pbf_reader message, const SharedBytes& file);

}  // namespace tg::onnx
