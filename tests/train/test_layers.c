// Layers as handles: their state, their calls and what they refuse.
#include "support/testing.h"

static tg_tensor* entry(tg_layer* layer, const char* name) {
  return tg_dict_get(tg_state_dict(layer), name);
}

static tg_layer* with(tg_layer* layer, const char* name, tg_tensor* value) {
  assert_ok(tg_assign(entry(layer, name), value));
  return layer;
}

TEST(a_layer_computes_with_the_tensors_of_its_state) {
  tg_layer* linear = tg_linear_layer(cpu, 3, 2, NULL);
  assert_string_equal(tg_kind_of(linear), "layer");
  with(with(linear, "weight", counting(SHAPE(2, 3))), "bias", F32(10, 20));
  assert_values(tg_layer_call(linear, F32(1, 1, 2)), 15, 37);

  tg_tensor* x = counting(SHAPE(1, 1, 3));
  tg_layer* conv = tg_conv_layer(cpu, 1, 1, INTS(2), "same=on bias=off");
  assert_values(tg_layer_call(with(conv, "weight", F32(1, 10)), x), 10, 21, 2);
  tg_layer* transposed = tg_conv_transpose_layer(cpu, 1, 1, INTS(2), "bias=off");
  assert_values(tg_layer_call(with(transposed, "weight", F32(1, 10)), x), 0, 1, 12, 20);
  tg_layer* table = with(tg_embedding_layer(cpu, 3, 2, NULL), "weight", counting(SHAPE(3, 2)));
  assert_values(tg_layer_call(table, I32(2, 0)), 4, 5, 0, 1);
}

TEST(each_normalisation_has_its_own_axes) {
  tg_tensor* x = tg_reshape(F32(1, 7, 7, 1), SHAPE(1, 2, 2));
  assert_near(tg_layer_call(tg_layernorm_layer(cpu, SHAPE(2), "eps=0"), x), -1, 1, 1, -1);
  assert_near(tg_layer_call(tg_layernorm2d_layer(cpu, 2, "eps=7"), x), -0.75, 0.75, 0.75, -0.75);
  assert_near(tg_layer_call(tg_groupnorm_layer(cpu, 1, 2, "eps=16"), x), -0.6, 0.6, 0.6, -0.6);
  assert_near(tg_layer_call(tg_instancenorm_layer(cpu, 2, "eps=0"), x), -1, 1, 1, -1);
  assert_near(tg_layer_call(tg_rmsnorm_layer(cpu, 2, "eps=0"), x), 0.2, 1.4, 1.4, 0.2);
  assert_near(tg_layer_call(tg_batchnorm_layer(cpu, 2, "eps=3"), x), 0.5, 3.5, 3.5, 0.5);
}

TEST(running_statistics_get_no_gradient) {
  tg_layer* norm = tg_batchnorm_layer(cpu, 2, NULL);
  assert_ok(tg_backward_all(sum_all(tg_layer_call(norm, counting(SHAPE(3, 2)))), NULL));
  assert_values(tg_grad(entry(norm, "bias")), 3, 3);
  assert_false(tg_has_grad(entry(norm, "running_mean")));
  assert_false(tg_has_grad(entry(norm, "running_var")));
}

TEST(an_lstm_cell_steps_and_other_layers_are_called) {
  tg_layer* cell = with(tg_lstm_cell_layer(cpu, 1, 1, "bias=off"), "weight_ih", number(0));
  tg_tensor *h, *c;
  assert_ok(tg_layer_step(cell, F32(1), NULL, F32(4), &h, &c));
  assert_near(c, 2);
  assert_near(h, tanh(2) / 2);
  assert_fails(tg_layer_call(cell, h), TG_ERR_ARGUMENT, "tg_layer_step");
  assert_error(tg_layer_step(tg_linear_layer(cpu, 1, 1, NULL), h, NULL, NULL, &h, &c),
               TG_ERR_ARGUMENT, "tg_layer_call");
  assert_true(h == NULL && c == NULL);
  assert_error(tg_layer_step(cell, F32(1), NULL, NULL, &h, NULL), TG_ERR_ARGUMENT);
}

TEST(a_refused_layer_draws_nothing) {
  tg_tensor* first = entry(tg_linear_layer(cpu, 2, 2, NULL), "weight");
  assert_ok(tg_seed(context, 0));
  assert_fails(tg_linear_layer(NULL, 2, 2, NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_linear_layer(cpu, INT64_MAX, 2, NULL), TG_ERR_SHAPE);
  assert_fails(tg_conv_layer(cpu, 2, 2, NULL, 2, NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_conv_layer(cpu, 2, 2, INTS(1), "same=on padding=1"), TG_ERR_ARGUMENT);
  assert_fails(tg_conv_transpose_layer(cpu, 2, INT64_MIN, INTS(1), NULL), TG_ERR_SHAPE);
  assert_fails(tg_layernorm_layer(cpu, NO_AXES, NULL), TG_ERR_SHAPE);
  assert_fails(tg_groupnorm_layer(cpu, -1, 4, NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_batchnorm_layer(cpu, 2, "momentum=2"), TG_ERR_ARGUMENT);
  assert_fails(tg_embedding_layer(cpu, -1, 2, NULL), TG_ERR_SHAPE);
  assert_fails(tg_lstm_cell_layer(cpu, 1, INT64_MAX, NULL), TG_ERR_SHAPE);
  assert_fails(tg_lstm_cell_layer(cpu, 1, INT64_C(1) << 30, NULL), TG_ERR_SHAPE);
  assert_fails(tg_layer_call(NULL, first), TG_ERR_ARGUMENT);
  assert_fails(tg_layer_call((tg_layer*)first, first), TG_ERR_ARGUMENT, "a layer");
  assert_same(entry(tg_linear_layer(cpu, 2, 2, NULL), "weight"), first);
}

TEST(a_layer_is_saved_by_its_state) {
  tg_layer* layer = tg_linear_layer(cpu, 2, 2, NULL);
  assert_fails(tg_save_bytes(layer, NULL), TG_ERR_ARGUMENT, "tg_state_dict");
  assert_good(tg_save_bytes(tg_state_dict(layer), NULL));
}

int main(void) { return run_all_tests(); }
