// Convolutions, and the sum of overlapping blocks.
#include <algorithm>

#include "format/onnx/operators/operands.h"
#include "format/onnx/operators/sliding.h"
#include "ops/convolution.h"
#include "ops/primitives.h"
#include "ops/shapes.h"

namespace tg::onnx {

namespace {

using namespace ops;

Results conv(const Call& call) {
  return convolution(call, call.input(0), call.input(1), call.optional_input(2));
}

// The spatial sizes that the attributes ask of the result. Empty if the pads decide them.
Shape wanted_sizes(const Call& call, const Node& x, const Window& window) {
  Shape sizes;
  if (call.has("output_shape")) {
    // Old exporters give the batch and the channels too.
    const bool whole = std::ssize(call.integers("output_shape")) == x.rank();
    const Ints given = per_axis(call, "output_shape", whole ? x.rank() : window.size(), 1);
    sizes.assign(given.end() - std::ssize(window), given.end());
  } else if (auto_pad(call) >= AutoPad::SameUpper) {
    sizes = spatial_sizes(x);
    for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = sizes[i] * window[i].stride;
  }
  return sizes;
}

Results conv_transpose(const Call& call) {
  const Node& x = call.input(0);
  const Node& weight = call.input(1);
  Window window = window_of(call, weight_taps(call, x, weight));
  const Ints extra = per_axis(call, "output_padding", window.size(), 0);
  const Shape given = spatial_sizes(x);
  const Shape wanted = wanted_sizes(call, x, window);
  for (size_t i = 0; i < window.size(); ++i) {
    WindowAxis& along = window[i];
    along.after -= extra[i];
    if (wanted.empty()) continue;
    const int64_t surplus = fixed_size(along.extent(given[i]) - wanted[i], "the padding");
    const int64_t total = std::max<int64_t>(surplus + extra[i], 0);
    along.before = (auto_pad(call) == AutoPad::SameUpper ? total : total + 1) / 2;
    along.after = surplus - along.before;
  }
  return convolve_transposed(x, weight, call.optional_input(2), {count(call, "group", 1), window});
}

Results columns_to_image(const Call& call) {
  const Node& x = call.input(0);
  require_rank(x, 3, 3, "the input");
  const Shape image = call.known_sizes(1);
  const Ints block = call.known_ints(2);
  Window window = window_of(call, block);
  if (image.size() != block.size()) {
    fail(Code::Shape, "the image ", image, " and the block (", join(block), ") differ in rank");
  }
  check_shape(image);
  Shape shape = {x.dim(0), -1};
  shape.insert(shape.end(), block.begin(), block.end());
  Ints starts;
  for (size_t i = 0; i < image.size(); ++i) {
    WindowAxis& along = window[i];
    shape.push_back((image[i] + along.before + along.after - along.span()) / along.stride + 1);
    starts.push_back(along.before);
    along.before = along.after = 0;
  }
  shape[1] = x.dim(1) / numel(Shape(block.begin(), block.end()));
  check_shape(shape);
  require_shape(x,
                {shape[0], numel({shape.begin() + 1, shape.end() - std::ssize(image)}),
                 numel({shape.end() - std::ssize(image), shape.end()})},
                "the input");
  // The taps go behind the positions.
  Ints order = axis_range(0, std::ssize(shape));
  std::rotate(order.begin() + leading_axes, order.end() - std::ssize(image), order.end());
  Node sums = overlap_add(prim::permute(prim::reshape(x, shape), order), window);
  for (int i = 0; i < std::ssize(image); ++i) {
    sums = prim::pad(sums, leading_axes + i, -starts[i], image[i], Scalar::from_int(x.dtype(), 0));
  }
  return sums;
}

constexpr Operator operators[] = {
    {"Col2Im", 18, columns_to_image, known(1, 2)},
    {"Conv", 1, conv},
    {"ConvTranspose", 1, conv_transpose},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
