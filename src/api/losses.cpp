// Loss functions.
#include "api/boundary.h"
#include "ops/loss.h"

using namespace tg;
using namespace tg::api;

namespace {

// PyTorch's and tinygrad's.
constexpr int64_t ignored_in_cross_entropy = -100;
constexpr int64_t ignored_in_sparse = -1;

ops::Reduction reduction_of(const Options& options) {
  return static_cast<ops::Reduction>(options.choice("reduction", {"mean", "sum", "none"}));
}

// `ignored` is the default of ignore_index.
ops::Scoring scoring_of(const Options& options, std::optional<int64_t> ignored) {
  if (options.has("ignore_index")) {
    ignored = options.integer("ignore_index", 0, INT64_MIN, INT64_MAX);
  }
  return {reduction_of(options), ignored};
}

// `build` is as ops::cross_entropy.
template <class Build>
tg_tensor* smoothed_loss(const char* name, const Build& build, tg_tensor* logits, tg_tensor* target,
                         Operand weight, const char* options, int64_t ignored) {
  return make<tg_tensor>(name, [&] {
    const Options parsed(options, {"reduction", "label_smoothing", "ignore_index"});
    const double smoothing = parsed.number("label_smoothing", 0, 0, 1);
    ops::Scoring how = scoring_of(parsed, ignored);
    return tg::apply(operands_of({logits, target, weight, smoothing}),
                     [&](std::span<const Node> in) {
                       if (smoothing > 0) how.smoothing = in[3];
                       return build(in[0], in[1], in[2], how);
                     });
  });
}

}  // namespace

tg_tensor* tg_cross_entropy(tg_tensor* logits, tg_tensor* target, const char* options) {
  return smoothed_loss("cross_entropy", ops::cross_entropy, logits, target, maybe(nullptr), options,
                       ignored_in_cross_entropy);
}

tg_tensor* tg_weighted_cross_entropy(tg_tensor* logits, tg_tensor* target, tg_tensor* weight,
                                     const char* options) {
  return smoothed_loss("weighted_cross_entropy", ops::cross_entropy, logits, target, weight,
                       options, ignored_in_cross_entropy);
}

tg_tensor* tg_sparse_categorical_crossentropy(tg_tensor* logits, tg_tensor* labels,
                                              const char* options) {
  const auto build = [](const Node& x, const Node& y, const Node&, const ops::Scoring& how) {
    return ops::sparse_categorical_crossentropy(x, y, how);
  };
  return smoothed_loss("sparse_categorical_crossentropy", build, logits, labels, maybe(nullptr),
                       options, ignored_in_sparse);
}

tg_tensor* tg_nll_loss(tg_tensor* x, tg_tensor* labels, tg_tensor* weight, const char* options) {
  const auto build = [&](const auto&... in) {
    const Options parsed(options, {"reduction", "ignore_index"});
    return ops::nll_loss(in..., scoring_of(parsed, std::nullopt));
  };
  return operation("nll_loss", build, x, labels, maybe(weight));
}

tg_tensor* tg_binary_crossentropy(tg_tensor* x, tg_tensor* target, tg_tensor* weight,
                                  const char* options) {
  const auto build = [&](const auto&... in) {
    return ops::binary_crossentropy(in..., reduction_of(Options(options, {"reduction"})));
  };
  return operation("binary_crossentropy", build, x, target, maybe(weight));
}

tg_tensor* tg_binary_crossentropy_logits(tg_tensor* logits, tg_tensor* target, tg_tensor* weight,
                                         tg_tensor* pos_weight, const char* options) {
  const auto build = [&](const auto&... in) {
    return ops::binary_crossentropy_logits(in..., reduction_of(Options(options, {"reduction"})));
  };
  return operation("binary_crossentropy_logits", build, logits, target, maybe(weight),
                   maybe(pos_weight));
}
