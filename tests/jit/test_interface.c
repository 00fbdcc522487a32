// What a JIT tells of its inputs and outputs.
#include "support/testing.h"

static tg_jit* reloaded(tg_jit* jit) {
  tg_blob* file = tg_save_bytes(jit, NULL);
  return tg_load_bytes(cpu, tg_blob_data(file), tg_blob_size(file), NULL);
}

TEST(a_function_of_arrays_has_numbered_names_once_it_has_captured) {
  tg_jit* jit = jit_of(add_inputs, NULL, "recapture=2 warmup=0");
  assert_fails(tg_jit_inputs(jit), TG_ERR_JIT, "jit_inputs", "captured nothing");
  assert_fails(tg_jit_outputs(jit), TG_ERR_JIT, "jit_outputs", "captured nothing");
  assert_fails(tg_jit_inputs(NULL), TG_ERR_ARGUMENT);
  CALL(jit, F32(1), F32(2));
  CALL(jit, I32(1, 2, 3), number(2));

  tg_jit* both[] = {jit, reloaded(jit)};
  for (size_t i = 0; i < COUNT(both); i++) {
    tg_dict *inputs = tg_jit_inputs(both[i]), *outputs = tg_jit_outputs(both[i]);
    assert_int_equal(tg_dict_size(inputs), 2);
    assert_int_equal(tg_dict_size(outputs), 1);
    assert_dtype(tg_dict_get(inputs, "input_0"), TG_INT32);
    assert_dtype(tg_dict_get(inputs, "input_1"), TG_FLOAT32);
    assert_rank_zero(tg_dict_get(inputs, "input_1"));
    tg_tensor* output = tg_dict_get(outputs, "output_0");
    assert_dtype(output, TG_FLOAT32);
    assert_shape(output, 3);
    assert_error(tg_realize(&output, 1), TG_ERR_ARGUMENT, "placeholder");
  }
}

TEST(variables_stand_at_their_greatest_values) {
  tg_tensor *batch = tg_variable(cpu, "batch", 1, 64, 3), *shift = tg_variable(cpu, "k", -2, 7, 0);
  tg_tensor* x = tg_input_sym(cpu, TG_FLOAT32, TENSORS(batch, integer(5)));
  tg_tensor* y = tg_add(tg_cat(TENSORS(x, x), 0), shift);
  tg_jit* jit = tg_graph_compile(tg_graph_new(DICT({"x", x}, {"a", shift}), DICT({"y", y})), NULL);

  tg_jit* both[] = {jit, reloaded(jit)};
  for (size_t i = 0; i < COUNT(both); i++) {
    tg_dict* inputs = tg_jit_inputs(both[i]);
    assert_string_equal(tg_dict_name(inputs, 0), "x");
    assert_int_equal(tg_dim(tg_dict_get(inputs, "x"), 0), -2);
    assert_int_equal(tg_dim(tg_dict_get(inputs, "x"), 1), 5);
    assert_values(tg_dict_get(tg_variables(tg_dict_get(inputs, "x")), "batch"), 64);
    assert_values(tg_dict_get(inputs, "a"), 7);
    assert_values(tg_dim_sym(tg_dict_get(tg_jit_outputs(both[i]), "y"), 0), 128);
  }
}

int main(void) { return run_all_tests(); }
