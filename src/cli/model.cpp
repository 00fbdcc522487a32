#include "cli/model.h"

#include <unistd.h>

namespace tg::cli {
namespace {

bool is_model(const std::string& kind) { return kind == "jit" || kind == "graph"; }

}  // namespace

const char* load_options(const Arguments& arguments) {
  return arguments.has(trust_option.name) ? "trust=1" : nullptr;
}

tg_jit* compile_graph(tg_graph* graph, const Arguments& arguments, bool from_onnx) {
  if (const std::optional<std::string> weights = arguments.value(weights_option.name)) {
    graph = tg_graph_quantize(graph, option_text("weights", "--weights", *weights).c_str());
  }
  // Exporters leave work on weights alone in the model, which need be done only once.
  std::string options = from_onnx ? "prune=1 " : "";
  if (const std::optional<std::string> beam = arguments.value(beam_option.name)) {
    // A search takes a while, so a user at a terminal sees its progress.
    options += concat(option_text("beam", "--beam", *beam), " beam_log=", isatty(STDERR_FILENO));
  }
  return checked(tg_graph_compile(graph, options.c_str()), Exit::Usage);
}

tg_jit* load_jit(tg_device* device, const std::string& path, const Arguments& arguments) {
  if (is_onnx(path, arguments)) {
    return compile_graph(onnx_graph(device, path, arguments).graph, arguments, true);
  }
  std::optional<std::string> entry = arguments.value(entry_option.name);
  if (!entry) entry = only_entry(path, is_model);
  const auto [handle, kind] = load_file(device, path, entry, load_options(arguments));
  if (!is_model(kind)) {
    fail(Exit::Mismatch, "\"", path, "\" gives an object of the kind ", kind,
         ", not a JIT or a graph");
  }
  if (kind == "graph") return compile_graph(static_cast<tg_graph*>(handle), arguments, false);
  for (const Option& option : {beam_option, weights_option}) {
    if (arguments.has(option.name))
      fail(Exit::Usage, option.name, " is for a graph, and this is a JIT");
  }
  return static_cast<tg_jit*>(handle);
}

}  // namespace tg::cli
