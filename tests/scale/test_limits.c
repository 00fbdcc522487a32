// The limits of docs/limits.md that a program can reach by calls. Those of files are tested with
// their formats.
#include "support/testing.h"

static const int64_t most_elements = INT64_C(1) << 48;
static const int64_t root = INT64_C(1) << 24;

static tg_tensor* ones(const int64_t* shape, size_t ndim) {
  return tg_full(cpu, TG_FLOAT32, shape, ndim, 1);
}

TEST(a_tensor_has_at_most_16_axes) {
  int64_t shape[17];
  for (size_t i = 0; i < COUNT(shape); i++) shape[i] = 1;
  assert_values(ones(shape, 16), 1);
  assert_fails(ones(shape, 17), TG_ERR_SHAPE, "16 axes");
  assert_fails(tg_unsqueeze(ones(shape, 16), 0), TG_ERR_SHAPE, "16 axes");
}

TEST(a_tensor_has_at_most_2_to_the_48_elements) {
  tg_tensor* largest = ones(SHAPE(root, root));
  assert_int_equal(tg_numel(largest), most_elements);
  assert_values(tg_index(largest, "-1, -2:", NULL, 0), 1, 1);
  tg_tensor* column = ones(SHAPE(root + 1, 1));
  tg_tensor* row = ones(SHAPE(1, root));
  tg_tensor* const refused[] = {ones(SHAPE(most_elements + 1)),
                                ones(SHAPE(INT64_MAX, INT64_MAX)),
                                tg_add(column, row),
                                tg_matmul(column, row),
                                tg_einsum("ia,aj->ij", TENSORS(column, row)),
                                tg_cat(TENSORS(largest, row), 0),
                                tg_stack(TENSORS(largest, largest), 0),
                                tg_pad(largest, INTS(0, 1), 0, NULL),
                                tg_repeat(largest, INTS(2, 1)),
                                tg_unfold(largest, 1, 4, 1),
                                tg_eye(cpu, TG_FLOAT32, root + 1, root)};
  for (size_t i = 0; i < COUNT(refused); i++) assert_fails(refused[i], TG_ERR_SHAPE, "2^48");
}

TEST(a_tensor_that_no_memory_can_hold_is_an_error) {
  tg_tensor* largest = tg_arange(cpu, TG_INT64, 0, most_elements, 1);
  assert_error(tg_realize(&largest, 1), TG_ERR_MEMORY);
  assert_values(part(largest, -1, most_elements), (double)most_elements - 1);
}

JIT_FUNCTION(outer_product) {
  out[0] = tg_matmul(tg_transpose(in[0], 0, 1), in[0]);
  return NULL;
}

TEST(a_dynamic_size_counts_as_its_greatest) {
  tg_jit* both = jit_of(sum_input, NULL, NULL);
  assert_ok(tg_jit_set_dynamic(both, 0, 0, "n", 1, root));
  assert_ok(tg_jit_set_dynamic(both, 0, 1, "m", 1, root + 1));
  assert_error(CAPTURE_ERROR(both, counting(SHAPE(2, 3))), TG_ERR_SHAPE, "2^48",
               "m up to 16777217");

  tg_jit* product = jit_of(outer_product, NULL, NULL);
  assert_ok(tg_jit_set_dynamic(product, 0, 1, "n", 1, root + 1));
  assert_error(CAPTURE_ERROR(product, counting(SHAPE(2, 3))), TG_ERR_SHAPE, "2^48");
}

TEST(a_variable_has_a_bounded_range_and_name) {
  assert_values(tg_variable(cpu, text("%0255d", 0), -most_elements, most_elements, 7), 7);
  assert_fails(tg_variable(cpu, "n", 0, most_elements + 1, 0), TG_ERR_ARGUMENT, "2^48");
  assert_fails(tg_variable(cpu, text("%0256d", 0), 0, 1, 0), TG_ERR_ARGUMENT, "255");
}

// It stays a number, but can no longer be a size.
TEST(a_formula_for_a_size_is_bounded) {
  tg_tensor* size = tg_variable(cpu, "n", 0, 100, 5);
  int64_t expected = 5;
  for (int i = 0; i < 1000; i++) {
    size = tg_add(tg_floor_div(size, integer(2)), tg_mod(tg_add(size, integer(i)), integer(7)));
    expected = expected / 2 + (expected + i) % 7;
    if (i == 2) assert_int_equal(size_of(tg_empty_sym(cpu, TG_INT8, &size, 1), 0), expected);
  }
  assert_values(size, (double)expected);
  assert_fails(tg_empty_sym(cpu, TG_INT8, &size, 1), TG_ERR_ARGUMENT, "formula");
}

TEST(an_array_has_at_most_2_to_the_24_items) {
  tg_tensor* x = F32(1);
  assert_fails(tg_cat(&x, (size_t)root + 1, 0), TG_ERR_ARGUMENT, "2^24");
}

TEST(an_index_has_at_most_64_terms) {
  const char* index = "0";
  for (int i = 0; i < 64; i++) index = text("%s,None", index);
  assert_fails(tg_index(F32(1), index, NULL, 0), TG_ERR_SHAPE, "over 64");
}

TEST(factorizations_take_bounded_matrices) {
  tg_tensor* parts[3];
  assert_error(tg_qr(ones(SHAPE(2049, 2049)), false, parts, parts + 1), TG_ERR_UNSUPPORTED, "2048");
  assert_error(tg_svd(ones(SHAPE(513, 513)), false, parts, parts + 1, parts + 2),
               TG_ERR_UNSUPPORTED, "512");
}

static tg_dict* nested(int depth, bool twice) {
  tg_dict* dict = DICT({"x", F32(1)});
  for (int i = 1; i < depth; i++) dict = twice ? DICT({"a", dict}, {"b", dict}) : DICT({"a", dict});
  return dict;
}

TEST(a_model_has_at_most_2_to_the_20_entries) {
  assert_int_equal(tg_dict_size(tg_state_dict(nested(11, true))), 1024);
  assert_fails(tg_state_dict(nested(60, true)), TG_ERR_ARGUMENT, "2^20");
}

// The long name counts once for its dict, and once in the name of each tensor.
TEST(a_model_has_at_most_2_to_the_27_bytes_of_names) {
  tg_dict* inner = tg_dict_new();
  for (int i = 0; i < 127; i++) assert_ok(tg_dict_set(inner, text("%d", i), F32(1)));
  assert_fails(tg_state_dict(DICT({text("%0*d", 1 << 20, 0), inner})), TG_ERR_ARGUMENT, "2^27");
}

TEST(saved_dicts_are_at_most_64_deep) {
  assert_good(tg_save_bytes(nested(64, false), NULL));
  assert_fails(tg_save_bytes(nested(100000, false), NULL), TG_ERR_UNSUPPORTED, "64");
}

TEST(a_saved_graph_has_at_most_1024_variables) {
  tg_dict* inputs = tg_dict_new();
  for (int i = 0; i <= 1024; i++) {
    const char* name = text("n%d", i);
    assert_ok(tg_dict_set(inputs, name, tg_variable(cpu, name, 0, 9, 1)));
    if (i == 1023) assert_good(tg_save_bytes(tg_graph_new(inputs, DICT({"y", F32(1)})), NULL));
  }
  assert_fails(tg_save_bytes(tg_graph_new(inputs, DICT({"y", F32(1)})), NULL), TG_ERR_UNSUPPORTED,
               "1024");
}

JIT_FUNCTION(call_another) { return tg_jit_call(user, in, n_in, out, n_out); }

TEST(jits_nest_at_most_64_deep) {
  tg_jit* jit = jit_of(sum_input, NULL, NULL);
  for (int depth = 1; depth < 64; depth++) jit = jit_of(call_another, jit, NULL);
  assert_values(CALL(jit, F32(1, 2)), 3);
  assert_error(CALL_ERROR(jit_of(call_another, jit, NULL), F32(1, 2)), TG_ERR_JIT, "64 deep");
}

TEST(a_jit_keeps_at_most_1024_captures) {
  assert_good(tg_jit_new(context, sum_input, NULL, NULL, "recapture=1024"));
  assert_fails(tg_jit_new(context, sum_input, NULL, NULL, "recapture=1025"), TG_ERR_ARGUMENT,
               "1024");
}

int main(void) { return run_all_tests(); }
