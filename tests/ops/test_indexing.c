// NumPy's indexing, masks and one-hot rows.
#include "support/testing.h"

#define NO_TENSORS NULL, 0

static tg_tensor* sample(void) { return counting(SHAPE(3, 4)); }

static tg_tensor* at(tg_tensor* x, const char* index) { return tg_index(x, index, NO_TENSORS); }

TEST(an_index_is_written_as_in_python) {
  assert_same(at(sample(), "1, ::-2"), F32(7, 5));
  assert_same(at(sample(), " ... , None , -1 , "), MATRIX(3, 1, 3, 7, 11));
  assert_same(at(sample(), "None:None:+2, 2:99999999999999999999:"), MATRIX(2, 2, 2, 3, 10, 11));
  assert_same(at(sample(), ""), sample());
  assert_shape(at(sample(), "True"), 1, 3, 4);
  assert_shape(at(sample(), ":, False"), 3, 0, 4);
}

TEST(integers_and_slices_give_a_view) {
  tg_tensor* x = sample();
  tg_tensor* view =
      tg_index(x, "?, ?:?:?", TENSORS(integer(-2), integer(1), integer(9), integer(2)));
  assert_ptr_equal(pointer_of(view), (float*)pointer_of(x) + 5);
  assert_ok(tg_index_assign(x, "1", NO_TENSORS, MATRIX(1, 4, 9, 8, 7, 6)));
  assert_same(view, F32(8, 6));
}

TEST(tensors_pick_elements) {
  assert_same(tg_index(sample(), "?, 1:3", TENSORS(I32(-1, 0))), MATRIX(2, 2, 9, 10, 1, 2));
  assert_same(tg_index(sample(), "?, ?", TENSORS(I32(2, 0), I32(-1))), F32(11, 3));
  assert_same(tg_index(sample(), "0, ?", TENSORS(BOOLS(0, 1, 0, 1))), F32(1, 3));
  assert_shape(tg_index(counting(SHAPE(2, 3, 4)), "0, :, ?", TENSORS(I32(1, 2))), 2, 3);
}

TEST(tensors_choose_what_is_assigned) {
  tg_tensor* x = counting(SHAPE(4));
  assert_ok(tg_index_assign(x, "?", TENSORS(I32(1, -1, 1)), F32(10, 20, 30)));
  assert_values(x, 0, 30, 2, 20);
  assert_ok(tg_index_assign(x, "?", TENSORS(tg_gt(x, number(5))), F32(7, 8)));
  assert_values(x, 0, 7, 2, 8);
}

TEST(an_index_out_of_its_own_axis_does_not_land_on_another_row) {
  static const double columns[] = {4, -5, 0x1p62, -0x1p63};
  for (size_t i = 0; i < COUNT(columns); i++) {
    tg_tensor* column = VECTOR(TG_INT64, columns[i]);
    tg_tensor* x = sample();
    assert_error(tg_realize(TENSORS(tg_index(x, "?, ?", TENSORS(I32(1), column)))),
                 TG_ERR_ARGUMENT);
    assert_ok(tg_index_assign(x, "?, ?", TENSORS(I32(1), column), number(0)));
    assert_error(tg_realize(&x, 1), TG_ERR_ARGUMENT, "index");
    tg_tensor* y = sample();
    assert_ok(tg_index_assign(y, "1, ?", TENSORS(column), number(0)));
    assert_error(tg_realize(&y, 1), TG_ERR_ARGUMENT, "index");
  }
}

TEST(selecting_drops_nan_and_infinity) {
  tg_tensor* x = F32(-INFINITY, 5, NAN);
  assert_same(tg_index(x, "?", TENSORS(I32(1))), F32(5));
  assert_same(tg_index(x, "?", TENSORS(BOOLS(0, 1, 0))), F32(5));
  assert_same(tg_masked_fill(x, BOOLS(1, 0, 1), integer(3)), F32(3, 5, 3));
}

TEST(one_hot_checks_its_classes) {
  assert_same(tg_one_hot(I32(2, 0), 3), tensor_of(TG_INT32, SHAPE(2, 3), VALUES(0, 0, 1, 1, 0, 0)));
  assert_error(tg_realize(TENSORS(tg_one_hot(I32(3), 3))), TG_ERR_ARGUMENT);
  assert_error(tg_realize(TENSORS(tg_one_hot(I32(-1), 3))), TG_ERR_ARGUMENT);
}

// Each writes in[1] to the cache at the position in[0].
JIT_FUNCTION(store_by_slice) {
  TRY(tg_index_assign(user, ":, ?:?", TENSORS(in[0], tg_add(in[0], integer(1))), in[1]));
  out[0] = sum_all(tg_index(user, ":, :?", TENSORS(tg_add(in[0], integer(1)))));
  return NULL;
}

JIT_FUNCTION(store_by_integer) {
  TRY(tg_index_assign(user, ":, ?, None", in, 1, in[1]));
  out[0] = sum_all(user);
  return NULL;
}

JIT_FUNCTION(store_by_tensor) {
  TRY(tg_index_assign(user, ":, ?", TENSORS(tg_reshape(in[0], SHAPE(1))), in[1]));
  out[0] = sum_all(user);
  return NULL;
}

JIT_FUNCTION(store_in_a_reversal) {
  TRY(tg_index_assign(user, "::-1, ?", TENSORS(tg_reshape(in[0], SHAPE(1))), in[1]));
  out[0] = sum_all(user);
  return NULL;
}

TEST(a_cache_is_written_in_place_under_a_jit) {
  enum { length = 4096, width = 8 };
  JitFunction* const functions[] = {store_by_slice, store_by_integer, store_by_tensor,
                                    store_in_a_reversal};
  for (size_t i = 0; i < COUNT(functions); i++) {
    use_context(NULL);
    tg_tensor* cache = tg_empty(cpu, TG_FLOAT32, SHAPE(2, length, width));
    const void* memory = pointer_of(cache);
    tg_jit* jit = jit_of(functions[i], cache, NULL);
    for (int position = 0; position < 5; position++) {
      tg_tensor* variable = tg_variable(cpu, "position", 0, length - 1, position);
      assert_values(CALL(jit, variable, filled(SHAPE(2, 1, width), 1)), 2 * width * (position + 1));
    }
    assert_ptr_equal(pointer_of(cache), memory);
    assert_true(counter("peak_bytes") < 2 * (int64_t)sizeof(float[2][length][width]));
  }
}

JIT_FUNCTION(zero_the_negative) {
  out[0] = tg_clone(in[0]);
  return tg_index_assign(out[0], "?", TENSORS(tg_lt(in[0], number(0))), number(0));
}

JIT_FUNCTION(select_the_negative) {
  out[0] = tg_index(in[0], "?", TENSORS(tg_lt(in[0], number(0))));
  return NULL;
}

TEST(a_jit_can_fill_through_a_mask_but_not_count_one) {
  tg_jit* jit = jit_of(zero_the_negative, NULL, NULL);
  for (int i = 0; i < 4; i++) assert_values(CALL(jit, F32(i - 2, 1 - i)), i == 3, i == 0);
  assert_error(CAPTURE_ERROR(jit_of(select_the_negative, NULL, NULL), F32(-1, 1)), TG_ERR_JIT);
}

TEST(a_variable_index_must_always_be_in_range) {
  tg_tensor* x = counting(SHAPE(4));
  assert_values(tg_index(x, "?", TENSORS(tg_variable(cpu, "i", -4, 3, -1))), 3);
  assert_fails(tg_index(x, "?", TENSORS(tg_variable(cpu, "i", 0, 4, 1))), TG_ERR_ARGUMENT,
               "may be");
}

TEST(bad_indices_are_refused) {
  static const char* const texts[] = {",",        "1 2", "1.5",  ":::", "-", "?",
                                      "..., ...", "::0", "\xff", "3",   "-4"};
  tg_tensor* x = sample();
  for (size_t i = 0; i < COUNT(texts); i++) {
    begin_case("%s", texts[i]);
    assert_fails(at(x, texts[i]), TG_ERR_ARGUMENT);
    assert_error(tg_index_assign(x, texts[i], NO_TENSORS, number(0)), TG_ERR_ARGUMENT);
  }
  end_case();
  assert_fails(at(x, NULL), TG_ERR_ARGUMENT);
  assert_fails(at(NULL, "0"), TG_ERR_ARGUMENT);
  assert_fails(at(x, "-99999999999999999999"), TG_ERR_ARGUMENT, "out of range");
  assert_fails(at(x, "0, 0, 0"), TG_ERR_SHAPE, "too many");
  assert_fails(tg_index(x, "?", NULL, 1), TG_ERR_ARGUMENT);
  assert_fails(tg_index(x, "0", TENSORS(x)), TG_ERR_ARGUMENT);
  assert_fails(tg_index(x, "?", TENSORS(x)), TG_ERR_DTYPE, "float32");
  assert_fails(tg_index(x, "?", TENSORS(BOOLS(1, 0))), TG_ERR_SHAPE, "(2)", "(3, 4)");
  assert_fails(tg_index(x, "?, ?", TENSORS(I32(0, 1), I32(0, 1, 2))), TG_ERR_SHAPE);
  assert_error(tg_index_assign(x, "0", NO_TENSORS, NULL), TG_ERR_ARGUMENT);
  assert_error(tg_index_assign(x, "0", NO_TENSORS, I32(1)), TG_ERR_DTYPE);
  assert_error(tg_index_assign(x, "?", TENSORS(I32(0)), F32(1, 2)), TG_ERR_SHAPE);
  assert_error(tg_index_assign(number(1), "...", NO_TENSORS, number(2)), TG_ERR_ARGUMENT, "weak");
  assert_fails(tg_masked_fill(x, x, number(0)), TG_ERR_DTYPE, "mask");
  assert_fails(tg_masked_fill(x, NULL, NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_one_hot(x, 3), TG_ERR_DTYPE);
  assert_fails(tg_one_hot(I32(0), INT64_MAX), TG_ERR_SHAPE);
  assert_same(x, sample());
}

int main(void) { return run_all_tests(); }
