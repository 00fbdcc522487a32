#include "cli/model.h"

#include <unistd.h>

namespace tg::cli {

tg_jit* load_jit(tg_device* device, const std::string& path, const Arguments& arguments) {
  const std::optional<std::string> beam = arguments.value(beam_option.name);
  // A search takes a while, so a user at a terminal sees its progress.
  const std::string tuning =
      beam ? concat(option_text("beam", "--beam", *beam), " beam_log=", isatty(STDERR_FILENO)) : "";
  const std::optional<std::string> weights = arguments.value(weights_option.name);
  const std::string storage = weights ? option_text("weights", "--weights", *weights) : "";

  const bool from_onnx = is_onnx(path, arguments);
  const Loaded model = from_onnx
                           ? Loaded{onnx_graph(device, path, arguments).graph, "graph"}
                           : load_model(device, path, arguments.value(entry_option.name),
                                        arguments.has(trust_option.name) ? "trust=1" : nullptr);
  if (model.kind == "graph") {
    auto* graph = static_cast<tg_graph*>(model.handle);
    if (weights) graph = tg_graph_quantize(graph, storage.c_str());
    // Exporters leave work on weights alone in the model, which need be done only once.
    const std::string options = concat(from_onnx ? "prune=1 " : "", tuning);
    return checked(tg_graph_compile(graph, options.c_str()), Exit::Usage);
  }
  if (beam || weights) {
    fail(Exit::Usage, beam ? "--beam" : "--weights", " is for a graph, and this is a JIT");
  }
  return static_cast<tg_jit*>(model.handle);
}

}  // namespace tg::cli
