// Fourier transforms, and the windows and filters that go with them.
#include <cmath>
#include <numbers>

#include "format/onnx/operators/operands.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::onnx {

namespace {

using namespace ops;

constexpr double turn = 2 * std::numbers::pi;

// A transform is a product with a matrix, which at this length takes up to 256 MB.
constexpr int64_t longest_transform = 4096;

// Of x (..., samples, parts), which is cut or filled with zeros to `length`. The parts are the real
// and perhaps the imaginary one.
Node transform(const Node& x, int64_t length, bool inverse, bool one_sided) {
  require_float(x.dtype(), "the signal");
  const Sym& parts = x.shape().back();
  if (parts != 1 && parts != 2)
    fail(Code::Shape, "the last axis must have 1 or 2 elements, not ", parts);
  if (one_sided && parts != (inverse ? 2 : 1)) {
    fail(Code::Shape, "onesided needs ", inverse ? "a complex spectrum" : "a real signal");
  }
  if (length < 1 || length > longest_transform) {
    fail(Code::Unsupported, "the length must be from 1 to ", longest_transform, ", not ", length);
  }
  const int64_t unique = one_sided ? length / 2 + 1 : length;
  const int axis = x.rank() - 2;
  const Sym used = tg::min(x.dim(axis), inverse ? unique : length);
  const Shape result = {inverse ? length : unique, inverse && one_sided ? 1 : 2};

  // The matrix is (samples, their parts, results, their parts). An imaginary part is a quarter
  // turn.
  const Node sample = counting(used, 0, 4);
  const Node phase = cast(mod(sample * counting(result[0], 2, 4), integer(length)), DType::Float64);
  const Node quarters = cast(counting(parts, 1, 4) - counting(result[1], 3, 4), DType::Float64);
  Node matrix =
      cos(phase * number(inverse ? turn : -turn) / integer(length) + quarters * number(turn / 4));
  if (inverse) matrix = matrix / integer(length);
  if (inverse && one_sided) {
    // A frequency stands for its mirror image too, unless it is its own.
    matrix = where(eq(mod(sample * integer(2), integer(length)), integer(0)), matrix,
                   matrix * number(2));
  }
  const Node rows = flatten(prim::slice(widened(x), axis, 0, used), axis, -1);
  const Node product =
      matmul(rows, prim::reshape(cast(matrix, rows.dtype()), {used * parts, numel(result)}));
  return cast(unflatten(product, -1, result), x.dtype());
}

Results fourier(const Call& call) {
  const Node& x = call.input(0);
  require_rank(x, 2, max_rank, "the signal");
  const int64_t asked = call.opset() < 20   ? call.integer("axis", 1)
                        : call.has_input(2) ? call.known_int(2)
                                            : -2;
  const int axis = resolve_axis(asked, x.rank());
  if (axis == x.rank() - 1) fail(Code::Shape, "the last axis holds the parts of complex numbers");
  const bool inverse = call.flag("inverse");
  const bool one_sided = call.flag("onesided");
  const Sym natural = inverse && one_sided ? x.dim(axis) * 2 - 2 : x.dim(axis);
  const int64_t length = call.has_input(1) ? call.known_int(1) : fixed_size(natural, "the length");
  return transpose(transform(transpose(x, axis, -2), length, inverse, one_sided), axis, -2);
}

Results short_time_fourier(const Call& call) {
  const Node& x = call.input(0);
  const Node window = call.optional_input(2);
  require_rank(x, 3, 3, "the signal");
  const int64_t length = call.has_input(3)
                             ? call.known_int(3)
                             : fixed_size(window ? numel(window.shape()) : x.dim(1), "the frame");
  require_shape(window, {length}, "the window");
  const Node frames = unfold(x, 1, length, call.known_int(1));
  return transform(transpose(window ? frames * window : frames, -2, -1), length, false,
                   call.flag("onesided", true));
}

// The sum of the cosines of 0, 1, ... turns over the window, with these weights.
Node cosine_window(const Call& call, std::initializer_list<double> weights) {
  const Sym size = call.known_size(0);
  const Node angle = counting(size, 0, 1, DType::Float64) * number(turn) /
                     size_value(call.flag("periodic", true) ? size : size - 1);
  Node total = number(0);
  for (int64_t turns = 0; const double weight : weights) {
    total = total + number(weight) * cos(angle * integer(turns++));
  }
  return cast(total, call.dtype("output_datatype", DType::Float32));
}

Results hann(const Call& call) { return cosine_window(call, {0.5, -0.5}); }
Results hamming(const Call& call) { return cosine_window(call, {25.0 / 46, -21.0 / 46}); }
Results blackman(const Call& call) { return cosine_window(call, {0.42, -0.5, 0.08}); }

// Triangles whose corners lie on whole bins, evenly spaced in the logarithm of 1 + hertz / 700.
Results mel_filters(const Call& call) {
  constexpr double knee_hertz = 700;
  const int64_t bands = in_range(call.known_int(0), 1, "num_mel_bins");
  const int64_t length = in_range(call.known_int(1), 1, "dft_length");
  const int64_t rate = in_range(call.known_int(2), 1, "sample_rate");
  const double low = std::log1p(call.known_float(3) / knee_hertz);
  const double high = std::log1p(call.known_float(4) / knee_hertz);
  const auto corner = [&](int64_t which) {
    const Node step = counting(bands, 1, 2, DType::Float64) + integer(which);
    const Node hertz =
        expm1(step * number(high - low) / integer(bands + 2) + number(low)) * number(knee_hertz);
    return floor(hertz * integer(length + 1) / integer(rate));
  };
  const Node bin = counting(length / 2 + 1, 0, 2, DType::Float64);
  const Node peak = corner(1);
  const Node foot = where(lt(bin, peak), corner(0), corner(2));
  const Node slope =
      where(eq(foot, peak), number(0), maximum((bin - foot) / (peak - foot), number(0)));
  return cast(where(eq(bin, peak), number(1), slope),
              call.dtype("output_datatype", DType::Float32));
}

constexpr Operator operators[] = {
    {"BlackmanWindow", 17, blackman, known(0)},
    {"DFT", 17, fourier, known(1, 2)},
    {"HammingWindow", 17, hamming, known(0)},
    {"HannWindow", 17, hann, known(0)},
    {"MelWeightMatrix", 17, mel_filters, known(0, 1, 2, 3, 4)},
    {"STFT", 17, short_time_fourier, known(1, 3), newest_opset, untrained(2)},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
