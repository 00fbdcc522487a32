// Any bytes are refused, or give a graph that the verifier accepts and that can be saved.
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "format/objects.h"
#include "format/onnx/source.h"

using namespace tg;

namespace {

void try_file(std::span<const std::byte> bytes) {
  static const Device device = {std::make_shared<Context>("threads=1 compiler=off cache=off")};
  const Options none(nullptr, {});
  onnx::inspect(bytes);
  const onnx::Source model = onnx::open_model({bytes}, "", device, none);
  onnx::describe(model);
  const auto graph = std::make_shared<Graph>(onnx::import_graph(model, {}, none));
  // Saving reads the file back, through the verifier.
  format::encode({{format::Kind::Graph, graph}}, format::save_options(nullptr));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    try_file(std::as_bytes(std::span(data, size)));
  } catch (const Error& error) {
    const bool is_invalid = std::string_view(error.what()).starts_with("it could not be loaded");
    if (error.code() != Code::Internal && !is_invalid) return 0;
    static_cast<void>(std::fputs(error.what(), stderr));
    std::abort();
  }
  return 0;
}
