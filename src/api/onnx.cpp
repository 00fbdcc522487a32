// ONNX models, and the graphs that are made from them.
#include "api/boundary.h"
#include "api/files.h"
#include "format/onnx/source.h"

using namespace tg;
using namespace tg::api;

tg_onnx* tg_onnx_open(tg_device* device, const char* path, const char* options) {
  return make<tg_onnx>("onnx_open", [&] {
    const Device onto = get(device)->device;
    const Options parsed(options, {"outputs", "map"});
    return with_file(path, [&](const SharedBytes& file) {
      return std::make_shared<onnx::Source>(onnx::open_model(file, path, onto, parsed));
    });
  });
}

tg_onnx* tg_onnx_open_bytes(tg_device* device, const void* data, size_t nbytes,
                            const char* options) {
  return make<tg_onnx>("onnx_open_bytes", [&] {
    const Device onto = get(device)->device;
    const Options parsed(options, {"outputs", "map"});
    return std::make_shared<onnx::Source>(
        onnx::open_model({bytes_at(data, nbytes)}, "", onto, parsed));
  });
}

tg_graph* tg_onnx_graph(tg_onnx* model, tg_dict* inputs, const char* options) {
  return make<tg_graph>("onnx_graph", [&] {
    const Shared<tg_onnx> source = get(model);
    const Shared<tg_dict> given = get_optional(inputs);
    return std::make_shared<Graph>(onnx::import_graph(
        *source, given ? tensors_in(*given) : NamedTensors(), Options(options, {"dims"})));
  });
}
