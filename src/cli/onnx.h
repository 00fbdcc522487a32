// ONNX models on the command line.
#pragma once

#include <span>

#include "cli/files.h"

namespace tg::cli {

constexpr Option dim_option = {"--dim", "NAME=SIZE",
                               "fix an ONNX dimension, or bound it with MIN..MAX; may be repeated"};
constexpr Option fix_option = {"--fix", "INPUT",
                               "fix an ONNX input's value, given as for 'tg run'; may be repeated"};
constexpr Option value_option = {"--value", "NAME",
                                 "give this ONNX value, not the model's outputs; may be repeated"};

// Refuses those three options for any other file.
bool is_onnx(const std::string& path, const Arguments& arguments);
tg_onnx* open_onnx(tg_device* device, const std::string& path, const Arguments& arguments);

struct OnnxGraph {
  tg_graph* graph;
  std::vector<tg_tensor*> inputs;  // those of the operands that the graph takes, in its order
};

// With `operands`, which are inputs as 'tg run' takes them, the graph is made for just those.
OnnxGraph onnx_graph(tg_device* device, const std::string& path, const Arguments& arguments,
                     std::optional<std::span<const std::string>> operands = {});

}  // namespace tg::cli
