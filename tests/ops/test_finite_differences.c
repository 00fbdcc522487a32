// The first and second derivatives of every differentiable operation, against finite differences.
#include "support/testing.h"

typedef tg_tensor* Function(tg_tensor* a, tg_tensor* b);

// In float64 this step leaves an error near 1e-9, from rounding and from curvature alike.
static const double step = 1e-5;
static const double tolerance = 1e-6;

// Unequal weights, the same at every call.
static tg_tensor* weighted_sum(tg_tensor* x) {
  double* weights = scratch(numel_of(x), sizeof *weights);
  for (size_t i = 0; i < numel_of(x); i++) weights[i] = cos(1 + 7 * (double)i);
  return sum_all(tg_mul(x, tensor_like(x, weights)));
}

// Squaring makes the gradient of even a linear operation depend on its inputs.
static tg_tensor* objective(Function* f, tg_tensor* const* inputs, int order) {
  tg_tensor* y = f(inputs[0], inputs[1]);
  tg_tensor* loss = weighted_sum(tg_mul(y, plus(y, 1)));
  return order == 1 ? loss : weighted_sum(gradient(loss, inputs[0]));
}

static double nudged(Function* f, tg_tensor* const* inputs, int order, int which, size_t element,
                     double amount) {
  begin_scope();
  tg_tensor* moved[] = {inputs[0], inputs[1]};
  double* values = values_of(inputs[which]);
  values[element] += amount;
  moved[which] = tensor_like(inputs[which], values);
  double result = item(objective(f, moved, order));
  end_scope();
  return result;
}

static void check_derivatives(Function* f, tg_tensor* a, tg_tensor* b, int order) {
  tg_tensor* inputs[] = {a, b};
  for (int which = 0; which < (b ? 2 : 1); which++) {
    begin_case("order %d, input %d", order, which);
    size_t count = numel_of(inputs[which]);
    double* expected = scratch(count, sizeof *expected);
    for (size_t i = 0; i < count; i++) {
      expected[i] =
          (nudged(f, inputs, order, which, i, step) - nudged(f, inputs, order, which, i, -step)) /
          (2 * step);
    }
    assert_close(gradient(objective(f, inputs, order), inputs[which]),
                 tensor_like(inputs[which], expected), tolerance);
  }
  end_case();
}

// Second derivatives are built from the same kernels as first ones, so the interpreter serves.
#define DERIVATIVES(name, first, second, expression)                               \
  static tg_tensor* name(tg_tensor* a, UNUSED tg_tensor* b) { return expression; } \
  TEST(name##_has_the_right_derivatives) {                                         \
    check_derivatives(name, first, second, 1);                                     \
    use_context("interpret=on");                                                   \
    check_derivatives(name, first, second, 2);                                     \
  }

#define DATA(...) noise(TG_FLOAT64, SHAPE(__VA_ARGS__))
#define INDICES(rows, columns, ...) tensor_of(TG_INT32, SHAPE(rows, columns), VALUES(__VA_ARGS__))

DERIVATIVES(add, DATA(2, 3), DATA(3), tg_add(a, b))
DERIVATIVES(sub, DATA(2, 1), DATA(2, 3), tg_sub(a, b))
DERIVATIVES(mul, DATA(2, 1, 3), DATA(4, 1), tg_mul(a, b))
DERIVATIVES(division, DATA(2, 3), DATA(3), tg_div(a, plus(b, 2)))
DERIVATIVES(floor_div, DATA(5), NULL, tg_mul(a, tg_floor_div(a, number(0.3))))
DERIVATIVES(maximum, DATA(3, 4), DATA(4), tg_maximum(a, b))
DERIVATIVES(minimum, DATA(3, 4), DATA(3, 1), tg_minimum(a, b))
DERIVATIVES(where, DATA(3, 4), DATA(4), tg_where(tg_lt(a, b), a, times(b, 3)))
DERIVATIVES(neg, DATA(3), NULL, tg_neg(a))
DERIVATIVES(exponential, DATA(5), NULL, tg_exp(a))
DERIVATIVES(logarithm, DATA(5), NULL, tg_log(plus(a, 1.5)))
DERIVATIVES(square_root, DATA(5), NULL, tg_sqrt(plus(a, 1.5)))
DERIVATIVES(relu, DATA(9), NULL, tg_relu(a))
DERIVATIVES(a_shared_operand, DATA(4), DATA(4), tg_mul(tg_add(a, tg_exp(a)), tg_sub(b, tg_exp(a))))

DERIVATIVES(sum, DATA(2, 3, 2), NULL, tg_sum(a, AXES(0, 2), false))
DERIVATIVES(mean, DATA(2, 3, 2), NULL, tg_mean(a, AXES(1), true))
DERIVATIVES(max, DATA(3, 4), NULL, tg_max(a, AXES(1), false))
DERIVATIVES(min, DATA(3, 4), NULL, tg_min(a, ALL_AXES, false))
DERIVATIVES(softmax, DATA(2, 4, 2), NULL, tg_softmax(a, 1))
DERIVATIVES(log_softmax, DATA(3, 4), NULL, tg_log_softmax(a, 0))

DERIVATIVES(reshape, DATA(2, 6), NULL, tg_reshape(tg_transpose(a, 0, 1), SHAPE(3, 4)))
DERIVATIVES(permute, DATA(2, 3, 2), NULL, tg_flatten(tg_permute(a, AXES(1, 2, 0)), 0, 1))
DERIVATIVES(expand, DATA(3, 1), NULL, tg_expand(a, SHAPE(2, 3, 4)))
DERIVATIVES(slice, DATA(6, 5), NULL, tg_slice(tg_slice(a, 0, 1, 6, 3), 1, 4, 0, -2))
DERIVATIVES(pad, DATA(3, 3), NULL, tg_pad(a, INTS(2, -1, -1, 1), 0.5, NULL))
DERIVATIVES(cat, DATA(2, 2), DATA(2, 3), tg_cat(TENSORS(a, b, a), 1))
DERIVATIVES(gather, DATA(3, 3), NULL, tg_gather(a, 1, INDICES(2, 4, 2, 2, 0, 2, 1, 0, 1, 1)))
DERIVATIVES(copies, DATA(2, 3), NULL, tg_clone(tg_contiguous(tg_transpose(a, 0, 1))))
DERIVATIVES(a_move, DATA(3), NULL, tg_to(tg_exp(tg_to(a, tg_device_get(context, "CPU:1"))), cpu))
DERIVATIVES(a_variable_slice, DATA(6), NULL,
            tg_slice_sym(a, 0, tg_variable(cpu, "i", 0, 3, 2),
                         tg_add(tg_variable(cpu, "i", 0, 3, 2), integer(3)), 1))

DERIVATIVES(matmul, DATA(2, 1, 2, 3), DATA(2, 3, 2), tg_matmul(a, b))
DERIVATIVES(a_vector_product, DATA(3), DATA(3, 2), tg_matmul(a, b))
DERIVATIVES(a_product_with_itself, DATA(3, 3), NULL, tg_matmul(a, a))
DERIVATIVES(linear, DATA(3, 2), DATA(2), tg_linear(tg_transpose(a, 0, 1), a, b))
DERIVATIVES(convolution, DATA(2, 2, 4, 3), DATA(3, 2, 2, 2), tg_conv2d(a, b, NULL, NULL))
DERIVATIVES(a_strided_convolution, DATA(1, 4, 6, 3), DATA(2, 2, 2, 3),
            tg_conv2d(a, b, NULL, "stride=2,1 dilation=2,1 padding=1 groups=2"))
DERIVATIVES(a_convolutions_bias, DATA(2, 2, 3), DATA(2), tg_conv2d(a, a, b, "padding=2,0"))
DERIVATIVES(max_pool, DATA(1, 2, 5, 4), NULL, tg_max_pool2d(a, SHAPE(2, 2), NULL))
DERIVATIVES(overlapping_max_pool, DATA(1, 1, 5, 6), NULL,
            tg_max_pool2d(a, SHAPE(3, 2), "stride=2,1 dilation=1,2 padding=1,0"))
DERIVATIVES(cross_entropy, DATA(3, 4), NULL, tg_cross_entropy(a, I32(3, -100, 0), NULL))
DERIVATIVES(smoothed_cross_entropy, DATA(2, 3, 2), NULL,
            tg_cross_entropy(a, INDICES(2, 2, 0, 2, -100, 1), "label_smoothing=0.1 reduction=none"))
DERIVATIVES(cross_entropy_of_probabilities, DATA(2, 3), DATA(2, 3),
            tg_cross_entropy(a, plus(b, 1), "reduction=sum"))

int main(void) { return run_all_tests(); }
