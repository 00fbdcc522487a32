// Weights in fewer bytes.
#include "ops/quantize.h"

#include "api/boundary.h"
#include "base/options.h"
#include "runtime/compound.h"
#include "runtime/narrow_weights.h"

using namespace tg;
using namespace tg::api;

tg_error* tg_quantize(tg_tensor* x, int axis, tg_tensor** values, tg_tensor** scales) {
  return attempt("quantize",
                 [&] { hand_out_each({values, scales}, [&] { return quantize(get(x), axis); }); });
}

tg_tensor* tg_dequantize(tg_tensor* values, tg_tensor* scales) {
  return operation("dequantize", ops::dequantize, values, scales);
}

tg_graph* tg_graph_quantize(tg_graph* graph, const char* options) {
  return make<tg_graph>("graph_quantize", [&] {
    const std::shared_ptr<Graph> known = get(graph);
    const Options parsed(options, {"weights", "min_elements"});
    constexpr DType storages[] = {DType::Int8, DType::Float16, DType::BFloat16};
    const DType storage = storages[parsed.choice("weights", {"int8", "float16", "bfloat16"})];
    // Smaller weights add little to a file, and are often those that need their precision.
    constexpr int64_t default_min_elements = 4096;
    const int64_t min_elements = parsed.integer("min_elements", default_min_elements, 1, INT64_MAX);
    return std::make_shared<Graph>(narrow_weights(*known, storage, min_elements));
  });
}
