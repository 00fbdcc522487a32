// The formulas of each optimizer, which are PyTorch's.
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/options.h"
#include "ops/ops.h"
#include "train/optimizer.h"

namespace tg {
namespace {

using namespace ops;  // NOLINT(google-build-using-namespace): so that formulas read as formulas

constexpr double largest = std::numeric_limits<double>::max();

Node with_decay(const UpdateRule::Operands& x, bool decays) {
  return decays ? x.gradient + x.settings[0] * x.parameter : x.gradient;
}

// 1 - beta^steps, in float64, where it keeps its digits for a beta near 1.
Node bias_correction(const Node& beta, const Node& steps) {
  return number(1) - ops::exp(steps * ops::log(cast(beta, DType::Float64)));
}

}  // namespace

UpdateRule sgd_rule(const char* options) {
  const Options parsed(options, {"momentum", "nesterov", "weight_decay"});
  const double momentum = parsed.number("momentum", 0, 0, largest);
  const double decay = parsed.number("weight_decay", 0, 0, largest);
  const bool nesterov = parsed.flag("nesterov", false);
  if (nesterov && momentum == 0) fail(Code::Argument, "nesterov=1 needs a momentum");
  return {.state_names = momentum != 0 ? Names{"momentum_buffer"} : Names(),
          .settings = {decay, momentum},
          .update = [=](const UpdateRule::Operands& x) -> Nodes {
            const Node gradient = with_decay(x, decay != 0);
            if (momentum == 0) return {x.parameter - x.learning_rate * gradient};
            const Node velocity = x.settings[1] * x.state[0] + gradient;
            const Node direction = nesterov ? gradient + x.settings[1] * velocity : velocity;
            return {x.parameter - x.learning_rate * direction, velocity};
          }};
}

UpdateRule adam_rule(const char* options) {
  const Options parsed(options, {"b1", "b2", "eps", "weight_decay"});
  const double below_one = std::nextafter(1.0, 0.0);
  const double decay = parsed.number("weight_decay", 0, 0, largest);
  return {.state_names = {"exp_avg", "exp_avg_sq"},
          .counts_steps = true,
          .settings = {decay, parsed.number("b1", 0.9, 0, below_one),
                       parsed.number("b2", 0.999, 0, below_one),
                       parsed.number("eps", 1e-8, 0, largest)},
          .update = [=](const UpdateRule::Operands& x) -> Nodes {
            const Node& b1 = x.settings[1];
            const Node& b2 = x.settings[2];
            const DType dtype = x.gradient.dtype();
            const Node gradient = with_decay(x, decay != 0);
            const Node mean = b1 * x.state[0] + (number(1) - b1) * gradient;
            const Node square = b2 * x.state[1] + (number(1) - b2) * gradient * gradient;
            const Node rate = cast(x.learning_rate / bias_correction(b1, x.steps), dtype);
            const Node scale = cast(number(1) / ops::sqrt(bias_correction(b2, x.steps)), dtype);
            return {x.parameter - rate * mean / (ops::sqrt(square) * scale + x.settings[3]), mean,
                    square};
          }};
}

}  // namespace tg
