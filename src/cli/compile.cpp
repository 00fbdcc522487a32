// tg compile: a model with its machine code, to ship.
#include "cli/commands.h"
#include "cli/onnx.h"

namespace tg::cli {
namespace {

// As an option of the library's, in which a blank would begin another.
std::string option_text(const char* key, const char* flag, const std::string& value) {
  if (value.empty() || value.find_first_of(" \t\r\n") != std::string::npos) {
    fail(Exit::Usage, flag, " needs a value without blanks, not \"", value, "\"");
  }
  return concat(key, "=", value);
}

void compile(const Arguments& arguments) {
  const std::string& path = arguments.only_operand("MODEL");
  const std::optional<std::string> output = arguments.value("--output");
  if (!output) fail(Exit::Usage, "--output is needed");
  if (output->ends_with(".safetensors") || output->ends_with(".npy")) {
    fail(Exit::Usage, "only a libtg file can hold a model: name the output FILE.tg");
  }
  const std::optional<std::string> cpus = arguments.value("--cpus");
  const std::string native = "native=1 " + (cpus ? option_text("cpus", "--cpus", *cpus) : "");
  const std::optional<std::string> beam = arguments.value("--beam");
  const std::string tuning = beam ? option_text("beam", "--beam", *beam) : "";
  const std::optional<std::string> weights = arguments.value("--weights");
  const std::string storage = weights ? option_text("weights", "--weights", *weights) : "";

  tg_device* device = tg_device_get(context_for(arguments), nullptr);
  const bool from_onnx = is_onnx(path, arguments);
  const Loaded model = from_onnx
                           ? Loaded{onnx_graph(device, path, arguments).graph, "graph"}
                           : load_model(device, path, arguments.value(entry_option.name), nullptr);
  void* jit = model.handle;
  if (model.kind == "graph") {
    auto* graph = static_cast<tg_graph*>(model.handle);
    if (weights) graph = tg_graph_quantize(graph, storage.c_str());
    // Exporters leave work on weights alone in the model, which need be done only once.
    jit = tg_graph_compile(graph, concat(from_onnx ? "prune=1 " : "", tuning).c_str());
  } else if (beam || weights) {
    fail(Exit::Usage, beam ? "--beam" : "--weights", " is for a graph, and this is a JIT");
  }
  check(tg_save(jit, output->c_str(), native.c_str()), Exit::Usage);
}

}  // namespace

Command compile_command() {
  return {"compile",
          "save a JIT or graph with machine code, to run without LLVM",
          " MODEL --output FILE",
          "Compiles the JIT, graph or ONNX model in MODEL, and saves it as a JIT with its state "
          "and its\n"
          "machine code. 'tg run --trust FILE' then needs no compiler.\n",
          {{"--output", "FILE", "the file to write", "-o"},
           {"--cpus", "LIST", "the processors, as x86-64-v3,x86-64-v4; this one by default"},
           {"--beam", "N", "tune a graph's kernels by timing them here"},
           {"--weights", "DTYPE", "store a graph's large weights as int8, float16 or bfloat16"},
           dim_option,
           fix_option,
           value_option,
           entry_option,
           context_option},
          compile};
}

}  // namespace tg::cli
