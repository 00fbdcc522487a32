// RNN, GRU and LSTM, unrolled over the sequence.
#include <algorithm>

#include "base/utf8.h"
#include "format/onnx/operators/operands.h"
#include "ir/check.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::onnx {

namespace {

using namespace ops;

// Each step adds a few kernels to run, though none to compile.
constexpr int64_t longest_sequence = 2048;
// About what an LSTM takes.
constexpr int64_t nodes_per_step = 64;

enum Input : uint8_t { X, W, R, Bias, Lengths, InitialH, InitialC, Peepholes };
// In the order of the attribute's choices.
enum class Direction : uint8_t { Forward, Reverse, Both };

struct Function {
  Name name;
  Node (*build)(const Node& x, const Node& alpha, const Node& beta);
  std::optional<double> alpha = {};  // the defaults of the parameters that it takes
  std::optional<double> beta = {};
};

template <Node (*Build)(const Node&)>
Node plain(const Node& x, const Node&, const Node&) {
  return Build(x);
}

template <Node (*Build)(const Node&, const Node&)>
Node with_alpha(const Node& x, const Node& alpha, const Node&) {
  return Build(x, alpha);
}

Node affine(const Node& x, const Node& alpha, const Node& beta) { return alpha * x + beta; }
Node scaled_tanh(const Node& x, const Node& alpha, const Node& beta) {
  return alpha * tanh(beta * x);
}
Node thresholded(const Node& x, const Node& alpha) { return prim::keep_where(ge(x, alpha), x); }

constexpr Function functions[] = {
    {"Affine", affine, 1, 0},
    {"Elu", with_alpha<elu>, 1},
    {"HardSigmoid", hardsigmoid, 0.2, 0.5},
    {"LeakyRelu", with_alpha<leaky_relu>, 0.01},
    {"Relu", plain<relu>},
    {"ScaledTanh", scaled_tanh, 1, 1},
    {"Sigmoid", plain<sigmoid>},
    {"Softplus", plain<unit_softplus>},
    {"Softsign", plain<softsign>},
    {"Tanh", plain<ops::tanh>},
    {"ThresholdedRelu", with_alpha<thresholded>, 1},
};

struct Activation {
  const Function* function;
  Node alpha;
  Node beta;

  Node operator()(const Node& x) const { return function->build(x, alpha, beta); }
};

// Exporters differ in the case of the names.
const Function* function_named(Name name) {
  constexpr char case_bit = 'a' - 'A';
  for (const Function& function : functions) {
    const auto same = [](char a, char b) { return (a | case_bit) == (b | case_bit); };
    if (std::ranges::equal(name, function.name, same)) return &function;
  }
  fail(Code::Unsupported, "the activation ", quote_name(name), " is not supported");
}

// Those of each direction in turn. A function takes the next alpha or beta only if it has one.
std::vector<Activation> activations_of(const Call& call, std::span<const Name> defaults,
                                       int64_t directions) {
  const std::vector<Name> names = call.texts("activations", std::vector<Name>());
  const size_t needed = defaults.size() * directions;
  if (!names.empty() && names.size() != needed && names.size() != 2 * defaults.size()) {
    fail(Code::Format, "needs ", needed, " activations, not ", names.size());
  }
  std::vector<double> alphas = call.numbers("activation_alpha", std::vector<double>());
  std::vector<double> betas = call.numbers("activation_beta", std::vector<double>());
  const auto next = [](std::vector<double>& given, std::optional<double> fallback) {
    if (!fallback || given.empty()) return number(fallback.value_or(0));
    const Node first = number(given.front());
    given.erase(given.begin());
    return first;
  };
  std::vector<Activation> activations;
  for (size_t i = 0; i < needed; ++i) {
    const Function* function =
        function_named(names.empty() ? defaults[i % defaults.size()] : names[i]);
    activations.push_back({function, next(alphas, function->alpha), next(betas, function->beta)});
  }
  return activations;
}

// What one direction's steps share.
struct Cell {
  const Call& call;
  const Activation* activations;
  Sym hidden;
  Node weight;     // (hidden, gates * hidden)
  Node bias;       // of the state's product; may be null
  Node peepholes;  // may be null

  // `count` gates of the last axis.
  Node gates(const Node& all, int64_t first, int64_t count = 1) const {
    return all ? prim::slice(all, all.rank() - 1, hidden * first, hidden * count) : all;
  }
  // A state's share of some gates.
  Node project(const Node& h, int64_t first, int64_t count) const {
    return linear(h, gates(weight, first, count), gates(bias, first, count));
  }
  Node activate(size_t which, const Node& x) const {
    if (!call.has("clip")) return activations[which](x);
    const double limit = call.number("clip");
    return activations[which](clamp(x, number(-limit), number(limit)));
  }
};

// The steps take the input's share of the gates, and the state: h, and for an LSTM also c.
Nodes rnn_step(const Cell& cell, const Node& given, const Nodes& state) {
  return {cell.activate(0, given + cell.project(state[0], 0, 1))};
}

Nodes gru_step(const Cell& cell, const Node& given, const Nodes& state) {
  enum Gate : uint8_t { Update, Reset, Candidate };
  const Node& h = state[0];
  const bool reset_after = cell.call.flag("linear_before_reset");
  const Node own = cell.project(h, Update, reset_after ? 3 : 2);
  const auto gate = [&](Gate which) {
    return cell.activate(0, cell.gates(given, which) + cell.gates(own, which));
  };
  const Node recalled = reset_after ? gate(Reset) * cell.gates(own, Candidate)
                                    : cell.project(gate(Reset) * h, Candidate, 1);
  const Node candidate = cell.activate(1, cell.gates(given, Candidate) + recalled);
  return {(number(1) - gate(Update)) * candidate + gate(Update) * h};
}

Nodes lstm_step(const Cell& cell, const Node& given, const Nodes& state) {
  enum Gate : uint8_t { In, Out, Forget, Candidate };
  const Node all = given + cell.project(state[0], In, 4);
  const auto gate = [&](Gate which, const Node& c) {
    const Node own = cell.gates(all, which);
    return cell.activate(0, cell.peepholes ? own + cell.gates(cell.peepholes, which) * c : own);
  };
  const Node in = gate(In, state[1]);
  const Node kept = cell.call.flag("input_forget") ? number(1) - in : gate(Forget, state[1]);
  const Node c = kept * state[1] + in * cell.activate(1, cell.gates(all, Candidate));
  return {gate(Out, c) * cell.activations[2](c), c};
}

struct Network {
  int64_t gates;
  size_t states;
  std::span<const Name> activations;
  Nodes (*step)(const Cell&, const Node&, const Nodes&);
};

// The outputs (steps, batch, hidden), and then the last state. `given` has the input's shares for
// each step. Where `lengths` is given, a sample's state rests beyond its own, and its output is 0.
Nodes unrolled(const Network& network, const Cell& cell, const Node& given, Nodes state,
               const Node& lengths, bool backwards) {
  const int64_t steps = given.dim(0).max();
  const Node padded = prim::pad(given, 0, 0, steps, Scalar::from_int(given.dtype(), 0));
  // As a tensor, since a constant would give each step a kernel of its own.
  const Node running = lengths ? contiguous(lt(counting(steps, 0, 3), lengths)) : Node();
  const auto at = [](const Node& x, int64_t step) {
    return squeeze(prim::slice(x, 0, step, 1), Ints{0});
  };
  cell.call.spend(steps * nodes_per_step);
  Nodes outputs(steps);
  for (int64_t i = 0; i < steps; ++i) {
    const int64_t step = backwards ? steps - 1 - i : i;
    const Nodes next = network.step(cell, at(padded, step), state);
    for (size_t part = 0; part < state.size(); ++part) {
      state[part] =
          contiguous(running ? where(at(running, step), next[part], state[part]) : next[part]);
    }
    outputs[step] = state[0];
  }
  const Node all = running ? where(running, stack(outputs, 0), number(0)) : stack(outputs, 0);
  state.insert(state.begin(), prim::slice(all, 0, 0, given.dim(0)));
  return state;
}

// As a column, or null if every sample takes every step that is unrolled.
Node lengths_of(const Call& call, const Node& x) {
  const Sym& steps = x.dim(0);
  if (steps.max() < 1 || steps.max() > longest_sequence) {
    fail(Code::Unsupported, "the sequence is unrolled, so its length, ", steps,
         ", must be fixed or bounded at load, from 1 to ", longest_sequence,
         ", with the option dims");
  }
  if (!call.has_input(Lengths)) return steps.is_constant() ? Node() : size_value(steps);
  const Node& lengths = call.input(Lengths);
  require_shape(lengths, {x.dim(1)}, "sequence_lens");
  require_integer(lengths.dtype(), "sequence_lens");
  const Node valid = bitwise_and(ge(lengths, integer(0)), le(lengths, size_value(steps)));
  return unsqueeze(checked(lengths, valid, Check::SequenceLength), 1);
}

Nodes recur(const Call& call, const Network& network) {
  require_rank(call.input(X), 3, 3, "the input");
  require_rank(call.input(R), 3, 3, "R");
  require_float(call.input(X).dtype(), "the input");
  const bool batch_first = call.flag("layout");
  const Node x = transpose(widened(call.input(X)), 0, batch_first ? 1 : 0);
  const auto direction =
      static_cast<Direction>(call.choice("direction", {"forward", "reverse", "bidirectional"}));
  const int64_t directions = direction == Direction::Both ? 2 : 1;
  const Sym hidden = call.has("hidden_size") ? count(call, "hidden_size") : call.input(R).dim(2);
  const Sym rows = hidden * network.gates;
  const Node lengths = lengths_of(call, x);
  const std::vector<Activation> activations = activations_of(call, network.activations, directions);

  std::vector<Nodes> outputs(1 + network.states);
  for (int64_t turn = 0; turn < directions; ++turn) {
    // This direction's part of an operand, which has this shape.
    const auto part = [&](size_t index, Shape shape, const char* role, int axis = 0) {
      if (index > R && !call.has_input(index)) return Node();
      shape.insert(shape.begin() + axis, directions);
      require_shape(call.input(index), shape, role);
      return squeeze(prim::slice(cast(call.input(index), x.dtype()), axis, turn, 1), Ints{axis});
    };
    const Node biases = part(Bias, {rows * 2}, "B");
    const Cell cell = {call,
                       &activations[turn * network.activations.size()],
                       hidden,
                       transpose(part(R, {rows, hidden}, "R"), 0, 1),
                       biases ? prim::slice(biases, 0, rows, rows) : biases,
                       part(Peepholes, {hidden * 3}, "P")};
    const Node given = linear(x, transpose(part(W, {rows, x.dim(2)}, "W"), 0, 1),
                              cell.gates(biases, 0, network.gates));
    const Shape shape = {x.dim(1), hidden};
    Nodes state;
    for (size_t i = 0; i < network.states; ++i) {
      const Node initial = part(InitialH + i, shape, "an initial state", batch_first ? 1 : 0);
      state.push_back(initial ? initial : full(shape, number(0), x.dtype()));
    }
    const Nodes results = unrolled(network, cell, given, state, lengths,
                                   turn == 1 || direction == Direction::Reverse);
    for (size_t i = 0; i < results.size(); ++i) outputs[i].push_back(results[i]);
  }

  const Node y = stack(outputs[0], 1);
  Nodes results = {batch_first ? permute(y, {2, 0, 1, 3}) : y};
  for (size_t i = 1; i < outputs.size(); ++i)
    results.push_back(stack(outputs[i], batch_first ? 1 : 0));
  for (Node& result : results) result = cast(result, call.input(X).dtype());
  return results;
}

constexpr Name usual[] = {"Sigmoid", "Tanh", "Tanh"};

Results rnn(const Call& call) { return recur(call, {1, 1, std::span(usual).last(1), rnn_step}); }
Results gru(const Call& call) { return recur(call, {3, 1, std::span(usual).first(2), gru_step}); }
Results lstm(const Call& call) { return recur(call, {4, 2, usual, lstm_step}); }

constexpr Operator operators[] = {
    {"GRU", 7, gru},
    {"LSTM", 7, lstm},
    {"RNN", 7, rnn},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
