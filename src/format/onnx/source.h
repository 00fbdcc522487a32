// An ONNX model with its weights loaded. Graphs for any shapes are made from it, and share them.
#pragma once

#include "base/options.h"
#include "format/onnx/passes.h"
#include "runtime/graph.h"

namespace tg::onnx {

// It never changes, so any thread may use it.
struct Source {
  Device device;
  // With its functions inlined, and only what its outputs need. Each tensor of it is `loaded`.
  Model model;
  NameSet deciding;
  // The initializers that users may assign to. The rest are constants.
  NamedTensors state;
};

// `path` is the file's, or empty. Takes the option `outputs`. Refuses, in one error, all the
// operators that have no definition.
Source open_model(const SharedBytes& file, const std::string& path, const Device& device,
                  const Options& options);

// A placeholder among `inputs` gives an input's shape, and any other tensor its value. Takes the
// option `dims`.
Graph import_graph(const Source& source, const NamedTensors& inputs, const Options& options);

// The JSON that tg_describe and tg_inspect give.
std::string describe(const Source& source);
std::string inspect(std::span<const std::byte> file);

}  // namespace tg::onnx
