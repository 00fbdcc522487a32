// Products, and the operations and losses of networks, with answers worked out by hand.
#include "support/shipping.h"
#include "support/testing.h"

static tg_tensor* images(tg_tensor* x, int64_t height, int64_t width) {
  return tg_reshape(x, SHAPE(1, -1, height, width));
}

TEST(matmul_and_linear_give_known_answers) {
  tg_tensor *a = MATRIX(2, 3, 1, 2, 3, 4, 5, 6), *b = MATRIX(3, 2, 1, 0, 0, 1, 2, -1);
  assert_same(tg_matmul(a, b), MATRIX(2, 2, 7, -1, 16, -1));
  assert_same(tg_linear(a, b, NULL), MATRIX(2, 2, 7, -1, 16, -1));
  assert_same(tg_linear(a, b, F32(10, 20)), MATRIX(2, 2, 17, 19, 26, 19));
  assert_same(tg_linear(F32(1, 1, 1), b, F32(10, 20)), F32(13, 20));
}

TEST(matmul_keeps_nan_and_infinity_where_they_belong) {
  assert_values(tg_matmul(MATRIX(2, 2, INFINITY, 1, 2, 3), MATRIX(2, 3, 1, 0, -1, 1, 1, NAN)),
                INFINITY, NAN, NAN, 5, 3, NAN);
}

TEST(matmul_refuses_what_does_not_fit) {
  tg_tensor* a = counting(SHAPE(2, 3));
  assert_fails(tg_matmul(a, counting(SHAPE(4, 5))), TG_ERR_SHAPE,
               "matmul: cannot multiply (2, 3) by (4, 5): inner sizes 3 and 4 differ");
  assert_fails(tg_matmul(a, counting(SHAPE(1, 5))), TG_ERR_SHAPE);
  assert_fails(tg_matmul(counting(SHAPE(2, 2, 3)), counting(SHAPE(3, 3, 2))), TG_ERR_SHAPE);
  assert_fails(tg_matmul(a, number(2)), TG_ERR_SHAPE);
  assert_fails(tg_matmul(BOOLS(1), BOOLS(1)), TG_ERR_DTYPE, "bool");
  assert_fails(tg_linear(a, counting(SHAPE(3, 2)), F32(1, 2, 3)), TG_ERR_SHAPE, "linear");
}

TEST(convolution_does_not_flip_its_kernel) {
  tg_tensor *x = counting(SHAPE(1, 1, 3, 3)), *w = images(F32(1, 0, 0, 10), 2, 2);
  assert_same(tg_conv2d(x, w, NULL, NULL), images(F32(40, 51, 73, 84), 2, 2));
  assert_values(tg_conv2d(x, w, F32(0.5), "dilation=2"), 80.5);
  assert_same(tg_conv2d(x, w, NULL, "stride=2 padding=1"), images(F32(0, 20, 60, 84), 2, 2));
}

TEST(convolution_options_may_differ_by_axis) {
  tg_tensor *x = images(F32(1, 2, 3, 4), 2, 2), *one = filled(SHAPE(1, 1, 1, 1), 1);
  assert_same(tg_conv2d(x, one, NULL, "stride=1,2"), images(F32(1, 3), 2, 1));
  assert_same(tg_conv2d(x, one, NULL, "padding=0,1"), images(F32(0, 1, 2, 0, 0, 3, 4, 0), 2, 4));
  assert_same(tg_conv2d(x, one, NULL, "padding=1,0,0,0"), images(F32(0, 1, 2, 0, 3, 4), 2, 3));
}

TEST(convolution_adds_a_bias_to_each_channel_of_each_group) {
  tg_tensor* w = tg_reshape(F32(1, 2, 3, 4), SHAPE(4, 1, 1, 1));
  tg_tensor* y = tg_conv2d(images(F32(1, 10), 1, 1), w, F32(100, 200, 300, 400), "groups=2");
  assert_same(y, images(F32(101, 202, 330, 440), 1, 1));
  assert_shape(realized(tg_conv2d(counting(SHAPE(0, 1, 3, 3)), w, NULL, NULL)), 0, 4, 3, 3);
}

TEST(convolution_refuses_what_does_not_fit) {
  tg_tensor *x = counting(SHAPE(1, 4, 5, 5)), *w = counting(SHAPE(6, 4, 3, 3));
  assert_fails(tg_conv2d(x, counting(SHAPE(6, 3, 3, 3)), NULL, NULL), TG_ERR_SHAPE, "conv2d", "3",
               "4");
  assert_fails(tg_conv2d(x, counting(SHAPE(6, 4, 3)), NULL, NULL), TG_ERR_SHAPE);
  assert_fails(tg_conv2d(x, counting(SHAPE(6, 1, 3, 3)), NULL, "groups=4"), TG_ERR_SHAPE);
  assert_fails(tg_conv2d(x, w, F32(1, 2), NULL), TG_ERR_SHAPE, "bias");
  assert_fails(tg_conv2d(x, w, NULL, "dilation=3"), TG_ERR_SHAPE);
  assert_fails(tg_conv2d(x, w, NULL, "stride=0"), TG_ERR_ARGUMENT, "stride");
  assert_fails(tg_conv2d(x, w, NULL, "stride=1,1,1"), TG_ERR_ARGUMENT, "stride");
  assert_fails(tg_conv2d(x, w, NULL, "groups=0"), TG_ERR_ARGUMENT, "groups");
  assert_fails(tg_conv2d(x, w, NULL, "strides=2"), TG_ERR_ARGUMENT, "strides", "dilation",
               "padding");
}

TEST(max_pool_takes_the_largest_of_each_whole_window) {
  tg_tensor* x = counting(SHAPE(1, 1, 5, 5));
  assert_same(tg_max_pool2d(x, SHAPE(2, 2), NULL), images(F32(6, 8, 16, 18), 2, 2));
  assert_same(tg_max_pool2d(x, SHAPE(5, 2), "stride=1"), images(F32(21, 22, 23, 24), 1, 4));
  assert_same(tg_max_pool2d(x, SHAPE(2, 2), "dilation=2"), images(F32(12, 14, 22, 24), 2, 2));
  assert_same(tg_max_pool2d(counting(SHAPE(2, 4)), SHAPE(2), NULL), MATRIX(2, 2, 1, 3, 5, 7));
  assert_values(tg_max_pool2d(counting(SHAPE(1, 2, 2, 2)), SHAPE(2, 2, 2), NULL), 7);
}

TEST(max_pool_ignores_its_padding_and_keeps_nan) {
  assert_values(tg_max_pool2d(MATRIX(1, 4, -4, -3, -2, -1), SHAPE(2), "padding=1"), -4, -2, -1);
  tg_tensor* negative = tensor_of(TG_INT32, SHAPE(1, 2), VALUES(-5, -6));
  assert_values(tg_max_pool2d(negative, SHAPE(2), "padding=1"), -5, -6);
  assert_values(tg_max_pool2d(MATRIX(1, 6, NAN, 1, 1, NAN, 1, 2), SHAPE(2), NULL), NAN, NAN, 2);
}

TEST(max_pool_refuses_what_does_not_fit) {
  tg_tensor* x = counting(SHAPE(1, 1, 4, 4));
  assert_fails(tg_max_pool2d(x, SHAPE(5, 5), NULL), TG_ERR_SHAPE, "max_pool2d");
  assert_fails(tg_max_pool2d(F32(1, 2), SHAPE(1, 1), NULL), TG_ERR_SHAPE);
  assert_fails(tg_max_pool2d(x, SHAPE(2, 2), "padding=2"), TG_ERR_ARGUMENT, "padding");
  assert_fails(tg_max_pool2d(x, SHAPE(2, 2), "groups=1"), TG_ERR_ARGUMENT, "groups", "stride");
  assert_non_null(tg_check(tg_max_pool2d(x, SHAPE(0, 2), NULL)));
  assert_non_null(tg_check(tg_max_pool2d(x, SHAPE(1, 1, 1, 1), NULL)));
}

// Logits whose softmax is (1/4, 3/4), (1/2, 1/2) and (4/5, 1/5).
static tg_tensor* logits(void) { return tg_log(MATRIX(3, 2, 1, 3, 2, 2, 4, 1)); }

TEST(cross_entropy_reduces_as_asked) {
  double a = -log(0.75), b = -log(0.5), c = -log(0.2);
  tg_tensor* labels = I32(1, 0, 1);
  assert_near(tg_cross_entropy(logits(), labels, "reduction=none"), a, b, c);
  assert_near(tg_cross_entropy(logits(), labels, "reduction=sum"), a + b + c);
  assert_near(tg_cross_entropy(logits(), tg_cast(labels, TG_UINT8), NULL), (a + b + c) / 3);
  assert_rank_zero(tg_cross_entropy(logits(), labels, NULL));
}

TEST(cross_entropy_takes_one_sample_or_further_axes) {
  assert_near(tg_cross_entropy(tg_log(F32(1, 3)), integer(0), NULL), -log(0.25));
  tg_tensor* by_position = tg_reshape(tg_transpose(logits(), 0, 1), SHAPE(1, 2, 3));
  tg_tensor* y =
      tg_cross_entropy(by_position, tg_reshape(I32(1, 0, 0), SHAPE(1, 3)), "reduction=none");
  assert_shape(y, 1, 3);
  assert_near(y, -log(0.75), -log(0.5), -log(0.8));
}

TEST(cross_entropy_leaves_ignored_labels_out_of_the_mean) {
  assert_near(tg_cross_entropy(logits(), I32(1, -100, 1), NULL), -log(0.75 * 0.2) / 2);
  assert_near(tg_cross_entropy(logits(), I32(1, 0, 1), "ignore_index=1 reduction=none"), 0, log(2),
              0);
  assert_values(tg_cross_entropy(logits(), I32(-100, -100, -100), NULL), NAN);
  // 156 is -100 cast to a byte, and an ordinary label.
  assert_near(tg_cross_entropy(filled(SHAPE(1, 200), 0), VECTOR(TG_UINT8, 156), NULL), log(200));
}

TEST(cross_entropy_takes_probabilities_and_smoothing) {
  tg_tensor* x = part(logits(), 0, 1);
  double expected = -0.1 * log(0.25) - 0.9 * log(0.75);
  assert_near(tg_cross_entropy(x, MATRIX(1, 2, 0.1, 0.9), NULL), expected);
  assert_near(tg_cross_entropy(x, I32(1), "label_smoothing=0.2"), expected);
  assert_near(tg_cross_entropy(x, MATRIX(1, 2, 0, 1), "label_smoothing=0.2"), expected);
}

TEST(cross_entropy_is_stable_for_extreme_logits) {
  tg_tensor* x = MATRIX(2, 3, 1000, 0, -INFINITY, 1000, 0, -INFINITY);
  tg_tensor* y = tg_cross_entropy(x, I32(0, 1), "reduction=none");
  tg_tensor* dx = gradient(y, x);
  assert_near(y, 0, 1000);
  assert_near(dx, 0, 0, 0, 1, -1, 0);
}

TEST(cross_entropy_refuses_bad_labels_and_options) {
  tg_tensor* x = logits();
  assert_error(tg_realize(TENSORS(tg_cross_entropy(x, I32(0, 2, 0), NULL))), TG_ERR_ARGUMENT);
  assert_error(tg_realize(TENSORS(tg_cross_entropy(x, I32(0, -1, 0), NULL))), TG_ERR_ARGUMENT);
  assert_error(tg_realize(TENSORS(gradient(tg_cross_entropy(x, I32(0, 2, 0), NULL), x))),
               TG_ERR_ARGUMENT);
  assert_fails(tg_cross_entropy(x, I32(0, 1), NULL), TG_ERR_SHAPE, "cross_entropy", "(3, 2)");
  assert_fails(tg_cross_entropy(tg_cast(x, TG_INT32), I32(0, 1, 0), NULL), TG_ERR_DTYPE);
  assert_fails(tg_cross_entropy(x, I32(0, 1, 0), "reduction=avg"), TG_ERR_ARGUMENT, "avg", "mean",
               "none");
  assert_fails(tg_cross_entropy(x, I32(0, 1, 0), "label_smoothing=1.5"), TG_ERR_ARGUMENT);
}

TEST(a_check_that_fails_while_running_names_its_cause_and_no_other) {
  for (int interpret = 0; interpret < 2; interpret++) {
    use_context(interpret ? "interpret=on" : "");
    tg_tensor *x = logits(), *loss = tg_cross_entropy(x, I32(0, 2, 0), NULL);
    tg_tensor* failing[] = {loss, gradient(loss, x), tg_one_hot(I32(5), 3),
                            tg_multinomial(F32(-1, 2), 1, true)};
    const char* causes[] = {"label", "label", "one_hot", "multinomial"};
    for (int i = 0; i < 4; i++) {
      tg_error* error = tg_realize(&failing[i], 1);
      assert_null(strstr(tg_error_message(error), "svd"));
      assert_error(error, TG_ERR_ARGUMENT, causes[i]);
    }
  }
}

TEST(the_other_losses_give_known_answers) {
  tg_tensor *labels = I32(1, 0, 1), *weight = F32(1, 3);
  double weighted = -log(0.5 * pow(0.75 * 0.2, 3)) / 7;
  assert_near(tg_weighted_cross_entropy(logits(), labels, weight, NULL), weighted);
  assert_near(tg_nll_loss(tg_log_softmax(logits(), 1), labels, weight, NULL), weighted);
  assert_near(tg_sparse_categorical_crossentropy(logits(), I32(1, -1, -1), NULL), -log(0.75));
  assert_near(tg_binary_crossentropy(F32(0.25, 0), F32(0, 1), weight, "reduction=none"), -log(0.75),
              300);
  assert_near(
      tg_binary_crossentropy_logits(F32(0, -500), F32(0, 1), NULL, weight, "reduction=none"),
      log(2), 1500);
  assert_fails(tg_weighted_cross_entropy(logits(), labels, NULL, NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_nll_loss(logits(), NULL, NULL, NULL), TG_ERR_ARGUMENT);
}

TEST(a_transposed_convolution_is_a_convolutions_gradient) {
  tg_tensor *x = noise(TG_FLOAT32, SHAPE(2, 4, 17, 17)), *w = noise(TG_FLOAT32, SHAPE(6, 2, 3, 3));
  const char* options = "stride=2 padding=1 groups=2";
  tg_tensor* y = tg_conv2d(marked(x), w, NULL, options);
  tg_tensor* dy = noise(TG_FLOAT32, SHAPE(2, 6, 9, 9));
  tg_tensor* transposed = tg_conv_transpose2d(dy, w, NULL, options);
  tg_tensor* dx = gradient(realized(sum_all(tg_mul(y, dy))), x);
  assert_int_equal(kernels_for(transposed), kernels_for(dx));
  assert_same(transposed, dx);
}

TEST(the_last_pooling_window_counts_only_what_it_holds) {
  assert_values(tg_avg_pool2d(F32(1, 2, 3), INTS(2), "stride=2 ceil_mode=on"), 1.5, 3);
  assert_values(tg_max_pool2d(F32(-1, -2, -3), INTS(2), "ceil_mode=on"), -1, -3);
  assert_values(tg_avg_pool2d(F32(1, 2, 3), INTS(2), "stride=9223372036854775807 ceil_mode=on"),
                1.5);
}

TEST(unpooling_and_resizing_give_known_answers) {
  tg_tensor *x = F32(1, 4, 3, 2), *indices = tg_max_pool2d_indices(x, INTS(2), NULL);
  assert_same(indices, I32(1, 2));
  assert_values(tg_max_unpool2d(F32(4, 3), indices, INTS(2), NULL), 0, 4, 3, 0);
  assert_values(tg_interpolate(F32(0, 4), INTS(4), NULL), 0, 1, 3, 4);
  assert_fails(tg_max_unpool2d(x, NULL, INTS(2), NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_avg_pool2d(x, NULL, 1, NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_avg_pool2d(x, INTS(INT64_MAX), "ceil_mode=on dilation=2"), TG_ERR_SHAPE);
  assert_fails(tg_interpolate(x, INTS(INT64_MAX), NULL), TG_ERR_SHAPE);
  assert_fails(tg_interpolate(x, INTS(2, 2), NULL), TG_ERR_SHAPE);
}

TEST(normalisations_give_known_answers) {
  tg_tensor *x = MATRIX(1, 2, 1, 7), *w = F32(2, 3);
  assert_near(tg_layernorm(x, ALL_AXES, w, w, 0), 0, 6);
  assert_near(tg_groupnorm(x, 1, w, NULL, 16), -1.2, 1.8);
  assert_near(tg_rmsnorm(x, w, 0), 0.4, 4.2);
  assert_near(tg_batchnorm(x, NULL, w, F32(0, 5), w, AXES(1)), 4, 9);
  assert_fails(tg_layernorm(x, AXES(2), NULL, NULL, 0), TG_ERR_SHAPE);
  assert_fails(tg_rmsnorm(x, NULL, NAN), TG_ERR_ARGUMENT, "eps");
  assert_fails(tg_groupnorm(x, INT64_MIN, NULL, NULL, 0), TG_ERR_ARGUMENT);
  assert_fails(tg_batchnorm(x, NULL, NULL, NULL, w, AXES(1)), TG_ERR_ARGUMENT);
}

TEST(attention_and_an_lstm_give_known_answers) {
  tg_tensor *q = filled(SHAPE(2, 1), 0), *v = MATRIX(2, 1, 2, 4), *h, *c;
  assert_values(tg_scaled_dot_product_attention(q, q, v, NULL, "causal=on"), 2, 3);
  assert_values(tg_scaled_dot_product_attention(q, q, v, BOOLS(0, 0), NULL), 0, 0);
  assert_fails(tg_scaled_dot_product_attention(q, NULL, v, NULL, NULL), TG_ERR_ARGUMENT);

  tg_tensor *weight = filled(SHAPE(4, 1), 0), *bias = F32(100, -100, 1, 0);
  assert_ok(tg_lstm_cell(F32(1), F32(1), F32(9), weight, weight, bias, NULL, &h, &c));
  assert_near(c, tanh(1));
  assert_near(h, tanh(tanh(1)) / 2);
  assert_error(tg_lstm_cell(F32(1), NULL, NULL, weight, NULL, NULL, NULL, &h, &c), TG_ERR_ARGUMENT);
}

TEST(a_saved_graph_keeps_the_gradients_of_its_composites) {
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(4, 2, 3));
  tg_tensor *y = tg_rmsnorm(tg_layernorm(x, AXES(1, 2), NULL, NULL, 0.1), NULL, 0.1),
            *keys = part(x, 0, 2);
  y = tg_scaled_dot_product_attention(y, keys, keys, NULL, "grouped=on causal=on");
  y = tg_scaled_dot_product_attention(y, x, x, BOOLS(1, 0), NULL);
  y = tg_add(tg_nll_loss(y, tg_full(cpu, TG_INT32, SHAPE(4, 3), 1), NULL, NULL),
             tg_binary_crossentropy(tg_sigmoid(y), number(1), NULL, NULL));
  tg_graph* graph = tg_graph_new(DICT({"x", x}), DICT({"y", y}));
  tg_graph* loaded = loaded_from(bytes_saved(graph, NULL), NULL);
  tg_dict* inputs = DICT({"x", x = marked(noise(TG_FLOAT32, SHAPE(4, 2, 3)))});
  assert_same(gradient(tg_dict_get(tg_graph_apply(loaded, inputs), "y"), x),
              gradient(tg_dict_get(tg_graph_apply(graph, inputs), "y"), x));
}

int main(void) { return run_all_tests(); }
