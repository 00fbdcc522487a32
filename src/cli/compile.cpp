// tg compile: a model with its machine code, to ship.
#include "cli/commands.h"
#include "cli/model.h"

namespace tg::cli {
namespace {

void compile(const Arguments& arguments) {
  const std::string& path = arguments.only_operand("MODEL");
  const std::optional<std::string> output = arguments.value("--output");
  if (!output) fail(Exit::Usage, "--output is needed");
  if (output->ends_with(".safetensors") || output->ends_with(".npy")) {
    fail(Exit::Usage, "only a libtg file can hold a model: name the output FILE.tg");
  }
  const std::optional<std::string> cpus = arguments.value("--cpus");
  const std::string native = "native=1 " + (cpus ? option_text("cpus", "--cpus", *cpus) : "");
  tg_jit* jit = load_jit(default_device(context_for(arguments)), path, arguments);
  check(tg_save(jit, output->c_str(), native.c_str()), Exit::Usage);
}

}  // namespace

Command compile_command() {
  return {"compile",
          "save a JIT or graph with machine code, to run without LLVM",
          " MODEL --output FILE",
          "Compiles the JIT, graph or ONNX model in MODEL, and saves it as a JIT with its state\n"
          "and its machine code. 'tg run --trust FILE' then needs no compiler.\n",
          {{"--output", "FILE", "the file to write", "-o"},
           {"--cpus", "LIST", "the processors, as x86-64-v3,x86-64-v4; this one by default"},
           beam_option,
           weights_option,
           dim_option,
           fix_option,
           value_option,
           entry_option,
           threads_option,
           context_option},
          compile};
}

}  // namespace tg::cli
