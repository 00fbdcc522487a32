// Scattering, selecting by a mask, and looking rows up.
#include "ops/scatter.h"

#include <cfloat>
#include <cmath>

#include "api/boundary.h"
#include "ops/embedding.h"
#include "ops/masks.h"
#include "runtime/index.h"

using namespace tg;
using namespace tg::api;

namespace {

struct Selection {
  int64_t size;
  double fill;
};

double fill_of(const Options& options) {
  const std::string text = options.text("fill", "");
  if (text == "nan") return NAN;
  if (text == "inf" || text == "-inf") return text == "inf" ? INFINITY : -INFINITY;
  return options.number("fill", 0, -DBL_MAX, DBL_MAX);
}

// Unless the options give the size, it is the count of the mask that `build` makes of the operands.
Selection selection_of(const char* text, const Tensors& operands, const Builder& build) {
  const Options options(text, {"size", "fill"});
  const double fill = fill_of(options);
  if (options.has("size")) return {options.integer("size", 0, 0, ops::max_elements), fill};
  return {count_true(tg::apply(operands, build)), fill};
}

}  // namespace

tg_tensor* tg_scatter(tg_tensor* x, int axis, tg_tensor* index, tg_tensor* values) {
  const auto build = [&](const Node& into, const Node& at, const Node& what) {
    return ops::scatter(into, axis, at, what);
  };
  return operation("scatter", build, x, index, values);
}

tg_tensor* tg_scatter_reduce(tg_tensor* x, int axis, tg_tensor* index, tg_tensor* values,
                             const char* options) {
  const auto build = [&](const Node& into, const Node& at, const Node& what) {
    return ops::scatter_reduce(into, axis, at, what, options);
  };
  return operation("scatter_reduce", build, x, index, values);
}

tg_tensor* tg_masked_select(tg_tensor* x, tg_tensor* mask, const char* options) {
  return make<tg_tensor>("masked_select", [&] {
    const Selection selection =
        selection_of(options, operands_of({x, mask}), spread<2>(ops::mask_over));
    return tg::apply(operands_of({x, mask, selection.fill}), [&](std::span<const Node> in) {
      return ops::masked_select(in[0], in[1], selection.size, in[2]);
    });
  });
}

tg_tensor* tg_nonzero(tg_tensor* x, const char* options) {
  return make<tg_tensor>("nonzero", [&] {
    const Selection selection =
        selection_of(options, {get(x)}, [](std::span<const Node> in) { return in[0]; });
    return tg::apply(operands_of({x, selection.fill}), [&](std::span<const Node> in) {
      return ops::nonzero(in[0], selection.size, in[1]);
    });
  });
}

tg_tensor* tg_embedding(tg_tensor* index, tg_tensor* weight) {
  return operation("embedding", ops::embedding, index, weight);
}
