// A model of any kind as a JIT.
#pragma once

#include "cli/onnx.h"

namespace tg::cli {

constexpr Option trust_option = {"--trust", "",
                                 "run the machine code in the file, which can do all that you can"};
constexpr Option beam_option = {"--beam", "N", "tune a graph's kernels by timing them here"};
constexpr Option weights_option = {"--weights", "DTYPE",
                                   "store a graph's large weights as int8, float16 or bfloat16"};

// These go by the options above, ONNX's and --entry, as far as the command has them.
const char* load_options(const Arguments& arguments);
tg_jit* compile_graph(tg_graph* graph, const Arguments& arguments, bool from_onnx);
tg_jit* load_jit(tg_device* device, const std::string& path, const Arguments& arguments);

}  // namespace tg::cli
