// Losses over labels.
#include "format/onnx/operators/operands.h"
#include "ops/loss.h"
#include "ops/promotion.h"

namespace tg::onnx {

namespace {

using namespace ops;

Scoring scoring(const Call& call) {
  require_rank(call.input(0), 2, max_rank, "the scores");
  require_integer(call.input(1).dtype(), "the labels");
  Scoring how = {static_cast<Reduction>(call.choice("reduction", {"mean", "sum", "none"}))};
  if (call.has("ignore_index")) how.ignore_index = call.integer("ignore_index");
  return how;
}

Results log_likelihood(const Call& call) {
  return nll_loss(call.input(0), call.input(1), call.optional_input(2), scoring(call));
}

Results softmax_cross_entropy(const Call& call) {
  const Node& scores = call.input(0);
  const Node loss = cross_entropy(scores, call.input(1), call.optional_input(2), scoring(call));
  return Nodes{loss, log_softmax(scores, 1)};
}

constexpr Operator operators[] = {
    {"NegativeLogLikelihoodLoss", 12, log_likelihood, known(), newest_opset, untrained(2)},
    {"SoftmaxCrossEntropyLoss", 12, softmax_cross_entropy, known(), newest_opset, untrained(2)},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
