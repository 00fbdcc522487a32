// The formulas are PyTorch's, and for LARS and LAMB those of their papers.
#include "train/update_rules.h"

#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/options.h"
#include "ops/algebra.h"

namespace tg {
namespace {

using namespace ops;  // NOLINT(google-build-using-namespace): so that formulas read as formulas
using Operands = UpdateRule::Operands;

constexpr double largest = std::numeric_limits<double>::max();

double not_negative(const Options& options, std::string_view key, double fallback) {
  return options.number(key, fallback, 0, largest);
}

// Every rule's first setting is its weight decay.
const Node& decay_of(const Operands& x) { return x.settings[0]; }

// A decay of 0 is left out, since 0 times an infinite parameter is NaN.
Node plus_decay(const Node& direction, const Operands& x, double decay) {
  return decay != 0 ? direction + decay_of(x) * x.parameter : direction;
}

// The parameter after a decay that is apart from the gradient.
Node shrunk(const Operands& x) { return x.parameter * (number(1) - x.learning_rate * decay_of(x)); }

Node moving_average(const Node& old, const Node& latest, const Node& kept) {
  return kept * old + (number(1) - kept) * latest;
}

Node norm_of(const Node& x) { return euclidean_norm(x, std::nullopt, false); }

// A parameter or a step of all zeros has no scale to adapt to, and takes a ratio of 1.
Node unless_either_is_zero(const Node& a, const Node& b, const Node& ratio) {
  return where(eq(minimum(a, b), number(0)), number(1), ratio);
}

// SGD, which is LARS with a trust of 0.
struct Descent {
  double decay = 0;
  double momentum = 0;
  double trust = 0;
  bool classic = false;
  bool nesterov = false;

  Nodes operator()(const Operands& x) const {
    const Node& kept = x.settings[1];
    Node step = plus_decay(x.gradient, x, decay);
    if (trust != 0) {
      const Node size = norm_of(x.parameter);
      const Node slope = norm_of(x.gradient);
      const Node ratio = x.settings[2] * size / (slope + decay_of(x) * size);
      step = unless_either_is_zero(size, slope, ratio) * step;
    }
    if (momentum == 0) return {x.parameter - x.learning_rate * step};
    if (classic) step = x.learning_rate * step;
    const Node velocity = kept * x.state[0] + step;
    const Node direction = nesterov ? step + kept * velocity : velocity;
    return {x.parameter - (classic ? direction : x.learning_rate * direction), velocity};
  }
};

UpdateRule descent_rule(const Options& options, const Descent& defaults) {
  const Descent descent = {.decay = not_negative(options, "weight_decay", defaults.decay),
                           .momentum = not_negative(options, "momentum", defaults.momentum),
                           .trust = not_negative(options, "trust_coefficient", defaults.trust),
                           .classic = options.flag("classic", defaults.classic),
                           .nesterov = options.flag("nesterov", defaults.nesterov)};
  if (descent.nesterov && descent.momentum == 0) {
    fail(Code::Argument, "nesterov=on needs a momentum");
  }
  UpdateRule rule = {.settings = {descent.decay, descent.momentum, descent.trust},
                     .update = descent};
  if (descent.momentum != 0) rule.state_names = {"momentum_buffer"};
  return rule;
}

// 1 / (1 - beta^steps), in float64, where it keeps its digits for a beta near 1.
Node bias_correction(const Node& beta, const Node& steps) {
  return number(1) / (number(1) - ops::exp(steps * ops::log(cast(beta, DType::Float64))));
}

// Adam's direction for a gradient, and then the two new moments.
Nodes adam_direction(const Operands& x, const Node& gradient) {
  const Node& b1 = x.settings[1];
  const Node& b2 = x.settings[2];
  const Node mean = moving_average(x.state[0], gradient, b1);
  const Node square = b2 * x.state[1] + (number(1) - b2) * gradient * gradient;
  const Node mean_scale = cast(bias_correction(b1, x.steps), gradient.dtype());
  const Node root_scale = cast(ops::sqrt(bias_correction(b2, x.steps)), gradient.dtype());
  return {mean_scale * mean / (ops::sqrt(square) * root_scale + x.settings[3]), mean, square};
}

// Adam and its relatives. `update` also gets the decay as a number.
UpdateRule moments_rule(const char* text, double default_decay, double default_eps,
                        Nodes (*update)(const Operands&, double decay)) {
  const Options options(text, {"b1", "b2", "eps", "weight_decay"});
  const double below_one = std::nextafter(1.0, 0.0);
  const double decay = not_negative(options, "weight_decay", default_decay);
  return {.state_names = {"exp_avg", "exp_avg_sq"},
          .counts_steps = true,
          .settings = {decay, options.number("b1", 0.9, 0, below_one),
                       options.number("b2", 0.999, 0, below_one),
                       not_negative(options, "eps", default_eps)},
          .update = [=](const Operands& x) { return update(x, decay); }};
}

Nodes adam(const Operands& x, double decay) {
  Nodes results = adam_direction(x, plus_decay(x.gradient, x, decay));
  results[0] = x.parameter - x.learning_rate * results[0];
  return results;
}

Nodes adamw(const Operands& x, double) {
  Nodes results = adam_direction(x, x.gradient);
  results[0] = shrunk(x) - x.learning_rate * results[0];
  return results;
}

Nodes lamb(const Operands& x, double decay) {
  Nodes results = adam_direction(x, x.gradient);
  const Node step = plus_decay(results[0], x, decay);
  const Node size = norm_of(x.parameter);
  const Node length = norm_of(step);
  const Node rate = x.learning_rate * unless_either_is_zero(size, length, size / length);
  results[0] = x.parameter - rate * step;
  return results;
}

struct Muon {
  enum class Adjustment : uint8_t { None, Original, MatchAdamW };

  bool nesterov = true;
  int64_t steps = 0;
  Adjustment adjustment = Adjustment::None;

  Node adjusted_rate(const Node& rate, const Shape& matrix) const {
    // A typical root mean square of AdamW's direction.
    constexpr double adamw_size = 0.2;
    const Node rows = cast(size_value(matrix[0]), rate.dtype());
    const Node columns = cast(size_value(matrix[1]), rate.dtype());
    if (adjustment == Adjustment::None) return rate;
    if (adjustment == Adjustment::Original) {
      return rate * ops::sqrt(maximum(rows / columns, number(1)));
    }
    return rate * number(adamw_size) * ops::sqrt(maximum(rows, columns));
  }

  Nodes operator()(const Operands& x) const {
    // Keeps a direction of zeros from becoming NaN.
    constexpr double least_norm = 1e-7;
    const Node& kept = x.settings[1];
    const Node average = moving_average(x.state[0], x.gradient, kept);
    const Node direction = nesterov ? moving_average(average, x.gradient, kept) : average;
    const Node unit = direction / maximum(norm_of(direction), number(least_norm));

    const Shape& shape = x.parameter.shape();
    const Shape matrix =
        shape.empty() ? Shape{1, 1} : Shape{shape[0], numel(Shape(shape.begin() + 1, shape.end()))};
    const Node step = newton_schulz_steps(reshape(unit, matrix), steps, x.settings.subspan(2));
    return {shrunk(x) - adjusted_rate(x.learning_rate, matrix) * reshape(step, shape), average};
  }
};

}  // namespace

UpdateRule sgd_rule(const char* options) {
  return descent_rule(Options(options, {"momentum", "nesterov", "weight_decay", "classic"}), {});
}

UpdateRule lars_rule(const char* options) {
  return descent_rule(
      Options(options, {"momentum", "nesterov", "weight_decay", "classic", "trust_coefficient"}),
      {.decay = 1e-4, .momentum = 0.9, .trust = 0.001, .classic = true});
}

UpdateRule adam_rule(const char* options) { return moments_rule(options, 0, 1e-8, adam); }

UpdateRule adamw_rule(const char* options) { return moments_rule(options, 0.01, 1e-8, adamw); }

UpdateRule lamb_rule(const char* options) { return moments_rule(options, 0, 1e-6, lamb); }

UpdateRule muon_rule(const char* options) {
  const Options parsed(options, {"momentum", "nesterov", "weight_decay", "ns_steps",
                                 "ns_coefficients", "adjust_lr"});
  const Muon muon = {.nesterov = parsed.flag("nesterov", true),
                     .steps = parsed.integer("ns_steps", 5, 0, INT64_MAX),
                     .adjustment = static_cast<Muon::Adjustment>(
                         parsed.choice("adjust_lr", {"none", "original", "match_rms_adamw"}))};
  std::vector<double> settings = parsed.numbers("ns_coefficients", -largest, largest);
  if (settings.empty()) settings = {3.4445, -4.775, 2.0315};
  check_newton_schulz(muon.steps, settings.size());
  settings.insert(settings.begin(), {not_negative(parsed, "weight_decay", 0.1),
                                     not_negative(parsed, "momentum", 0.95)});
  return {.state_names = {"momentum_buffer"}, .settings = std::move(settings), .update = muon};
}

}  // namespace tg
