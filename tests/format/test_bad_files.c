// Damaged files, and files written here by hand from docs/format.md that lie about their graphs.
#include "format/draft.h"
#include "support/shipping.h"
#include "support/testing.h"

JIT_FUNCTION(scaled_sum) {
  out[0] = sum_all(tg_mul(in[0], user));
  return NULL;
}

static void refuse_all_damage(tg_blob* file) {
  size_t size = tg_blob_size(file);
  uint8_t* bytes = memcpy(scratch(size + 1, 1), tg_blob_data(file), size);
  for (size_t at = 0; at < size; at++) SCOPED {
      // A copy of the exact size, so that a sanitizer sees any read past the end.
      const void* start = memcpy(scratch(at, 1), bytes, at);
      assert_fails(tg_load_bytes(cpu, start, at, NULL), TG_ERR_FORMAT);
      assert_fails(tg_inspect_bytes(start, at, NULL), TG_ERR_FORMAT);
      for (int bit = 0; bit < 8; bit++) {
        bytes[at] ^= 1 << bit;
        assert_fails(tg_load_borrowed(cpu, bytes, size, NULL, NULL, "trust=1"), TG_ERR_FORMAT);
        bytes[at] ^= 1 << bit;
      }
    }
  assert_fails(tg_load_bytes(cpu, bytes, size + 1, NULL), TG_ERR_FORMAT, "after its end");
  assert_good(tg_load_bytes(cpu, bytes, size, NULL));
}

TEST(every_truncation_and_flipped_bit_is_refused) {
  tg_jit* jit = CAPTURED(scaled_sum, F32(1, 2, 3), NULL, F32(4, 5, 6));
  refuse_all_damage(bytes_saved(jit, NULL));
  refuse_all_damage(bytes_saved(jit, "native=1"));
  refuse_all_damage(bytes_saved(DICT({"a", tg_add(F32(1), F32(2))}, {"b", BOOLS(1, 0)}), NULL));
}

TEST(a_bad_option_is_refused_though_the_file_has_no_use_for_it) {
  tg_blob* file = tg_save_bytes(F32(1), NULL);
  assert_fails(tg_load_bytes(cpu, tg_blob_data(file), tg_blob_size(file), "trust=maybe"),
               TG_ERR_ARGUMENT, "trust");
}

TEST(a_newer_version_says_so) {
  tg_blob* file = bytes_saved(F32(1), NULL);
  uint8_t* bytes = memcpy(scratch(tg_blob_size(file), 1), tg_blob_data(file), tg_blob_size(file));
  bytes[8] = 2;
  assert_fails(tg_load_bytes(cpu, bytes, tg_blob_size(file), NULL), TG_ERR_FORMAT, "version 2",
               "newer");
}

// Value 1 and tensor 1, the root, have these records, in this file alone.
static tg_tensor* load_file(const int64_t* value, size_t value_count, const int64_t* tensor,
                            size_t tensor_count) {
  const Draft before = draft;
  add_record(&draft.values, value, value_count);
  add_record(&draft.tensors, tensor, tensor_count);
  const Bytes file = drafted_file();
  draft = before;
  return load_drafted(file);
}

// A lazy float32 vector of this size, with a body over value 0.
#define LAZY(body, ...) \
  load_file(INTS(form_lazy, TG_FLOAT32, 0, 1, __VA_ARGS__, 0, body, 1, 0, 0, 0, 0), INTS(0, 1, 0))
// A vector over tensor 0, given its size, offset and stride.
#define VIEW(...) \
  load_file(INTS(form_data, TG_FLOAT32, 0, 1, FIXED(4), 0, 0), INTS(1, 0, 1, __VA_ARGS__, 0))

static tg_tensor* two_from(int64_t start) {
  int64_t slice = NODE(op_slice, TG_FLOAT32, 1, FIXED(2), 2, 0, start, 2, 0, S(1));
  return LAZY(slice, FIXED(2));
}

static tg_error* computing(tg_tensor* x) { return tg_realize(&x, 1); }

TEST(a_slice_must_stay_inside_for_the_values_that_it_runs_with) {
  begin_file();
  assert_values(two_from(INTEGER(2)), 3, 4);
  assert_values(two_from(VARIABLE('v', -9, 9, 1)), 2, 3);
  assert_error(computing(two_from(VARIABLE('v', -9, 9, 3))), TG_ERR_FORMAT, "out of range");
  assert_error(computing(two_from(VARIABLE('v', -9, 9, -1))), TG_ERR_FORMAT, "out of range");
  assert_fails(two_from(INTEGER(3)), TG_ERR_FORMAT, "out of range");
  begin_file();
  assert_fails(two_from(VARIABLE('v', 0, 2, 1000)), TG_ERR_FORMAT, "out of range");
}

TEST(a_stride_of_either_sign_must_stay_inside) {
  for (int64_t stride = -3; stride <= 3; stride++) {
    int64_t x = begin_file(), offset = INTEGER(1), step = VARIABLE('s', -9, 9, stride);
    int64_t pair = NODE(op_strided, TG_FLOAT32, 1, FIXED(2), 3, x, offset, step, 0);
    tg_tensor* tensors[] = {LAZY(pair, FIXED(2)), VIEW(FIXED(2), FIXED(1), FORMULA(step))};
    for (size_t i = 0; i < COUNT(tensors); i++) {
      if (stride >= -1 && stride <= 2) {
        assert_values(tensors[i], 2, (double)(2 + stride));
      } else {
        assert_error(computing(tensors[i]), TG_ERR_FORMAT, "out of range");
      }
    }
  }
}

TEST(a_view_without_elements_reads_nothing_wherever_it_starts) {
  int64_t x = begin_file(), length = VARIABLE('n', 0, 9, 0), zero = INTEGER(0);
  int64_t far = INTEGER((int64_t)1 << 44);
  int64_t view = NODE(op_strided, TG_FLOAT32, 1, FORMULA(length), 3, x, far, zero, 0);
  int64_t sum = NODE(op_reduce, TG_FLOAT32, 1, FIXED(1), 1, view, 2, S(op_add), 0);
  assert_values(LAZY(sum, FIXED(1)), 0);
  int64_t twice = NODE(op_add, TG_FLOAT32, 1, FORMULA(length), 2, view, view, 0);
  tg_tensor* padded = tg_pad(LAZY(twice, FORMULA(length)), INTS(1, 0), 7, NULL);
  assert_values(padded, 7);
}

TEST(a_graph_cannot_lie_about_its_memory) {
  begin_file();
  assert_fails(VIEW(FIXED(5), FIXED(0), FIXED(1)), TG_ERR_FORMAT, "out of range");
  assert_fails(load_file(INTS(form_data, TG_FLOAT32, 0, 1, FIXED(5), 0, 0), INTS(0, 1, 0)),
               TG_ERR_FORMAT, "20 bytes");
  assert_fails(LAZY(0, FIXED(5)), TG_ERR_FORMAT, "type");
  int64_t longer = NODE(op_param, TG_FLOAT32, 1, FIXED(400), 0, 1, 0, 0);
  assert_fails(LAZY(longer, FIXED(400)), TG_ERR_FORMAT, "another type");
  int64_t missing = NODE(op_param, TG_FLOAT32, 1, FIXED(4), 0, 1, S(1), 0);
  assert_fails(LAZY(missing, FIXED(4)), TG_ERR_FORMAT, "not given");
  int64_t cycle = NODE(op_neg, TG_FLOAT32, 1, FIXED(4), 1, missing + 1, 0);
  assert_fails(LAZY(cycle, FIXED(4)), TG_ERR_FORMAT, "node 3");
}

TEST(a_composite_must_fit_its_gradient) {
  for (int64_t axis = 0; axis < 2; axis++) {
    int64_t x = begin_file();
    int64_t y = NODE(op_composite, TG_FLOAT32, 1, FIXED(4), 2, x, x, 1, S(axis), 7, 's', 'o', 'f',
                     't', 'm', 'a', 'x');
    if (axis == 0) assert_good(LAZY(y, FIXED(4)));
    if (axis == 1) assert_fails(LAZY(y, FIXED(4)), TG_ERR_FORMAT, "composite");
  }
}

TEST(a_size_must_be_a_modest_formula) {
  begin_file();
  int64_t from_data = NODE(op_param, TG_INT64, 0, 0, 1, 0, 0);
  assert_fails(two_from(from_data), TG_ERR_FORMAT, "no formula");

  begin_file();
  int64_t v = VARIABLE('v', 0, 1, 0);
  int64_t quotient = NODE(op_floor_div, TG_INT64, 0, 2, v, v, 0);
  assert_fails(two_from(quotient), TG_ERR_FORMAT, "divide by 0");

  // As a tree, this one would have 2^60 leaves.
  begin_file();
  int64_t doubled = VARIABLE('v', 0, 1, 0);
  for (int i = 0; i < 60; i++) doubled = NODE(op_max, TG_INT64, 0, 2, doubled, doubled, 0);
  assert_fails(two_from(doubled), TG_ERR_FORMAT, "2048 parts");
}

static tg_tensor* reloaded(tg_tensor* x) { return loaded_from(bytes_saved(x, NULL), NULL); }

TEST(a_deep_graph_needs_no_stack) {
  int64_t x = begin_file();
  for (int i = 0; i < 100001; i++) x = NODE(op_neg, TG_FLOAT32, 1, FIXED(4), 1, x, 0);
  assert_values(reloaded(LAZY(x, FIXED(4))), -1, -2, -3, -4);
}

// The compiler multiplies out arithmetic on positions, which here would never end.
TEST(powers_of_an_index_compile_quickly) {
  tg_tensor* x = tg_arange(cpu, TG_INT64, 0, 2, 1);
  for (int i = 0; i < 60; i++) x = tg_mul(x, x);
  assert_values(reloaded(x), 0, 1);
}

TEST(products_of_sums_compile_quickly) {
  tg_tensor* product = tg_arange(cpu, TG_INT64, 0, 2, 1);
  for (int i = 0; i < 40; i++) {
    product = tg_mul(product, tg_sub(tg_variable(cpu, text("a%d", i), 0, 1, 1),
                                     tg_variable(cpu, text("b%d", i), 0, 1, 0)));
  }
  assert_values(reloaded(product), 0, 1);
}

// Each remainder holds the two before it, so as a tree the last has some 10^12 leaves.
TEST(nested_remainders_compile_quickly) {
  begin_file();
  int64_t before = NODE(op_iota, TG_INT64, 1, FIXED(4), 0, 1, 0), x = before;
  double previous[] = {0, 1, 2, 3}, expected[] = {0, 1, 2, 3};
  for (int64_t i = 0; i < 60; i++) {
    int64_t modulus = 5 + i % 3;
    int64_t divisor = NODE(op_const, TG_INT64, 1, FIXED(4), 0, 1, S(modulus));
    int64_t sum = NODE(op_add, TG_INT64, 1, FIXED(4), 2, x, before, 0);
    before = x;
    x = NODE(op_mod, TG_INT64, 1, FIXED(4), 2, sum, divisor, 0);
    for (int k = 0; k < 4; k++) {
      double next = fmod(expected[k] + previous[k], (double)modulus);
      previous[k] = expected[k];
      expected[k] = next;
    }
  }
  x = NODE(op_cast, TG_FLOAT32, 1, FIXED(4), 1, x, 0);
  assert_array(LAZY(x, FIXED(4)), expected, COUNT(expected), 0);
}

// Each turn nests a quotient and a remainder in the index.
TEST(a_long_chain_of_shuffles_compiles_quickly) {
  tg_tensor* x = counting(SHAPE(35));
  // Each turn multiplies a position by 7, modulo 34, and 7^16 leaves 1.
  for (int i = 0; i < 160; i++) {
    x = tg_reshape(tg_transpose(tg_reshape(x, SHAPE(5, 7)), 0, 1), SHAPE(35));
  }
  assert_same(reloaded(x), counting(SHAPE(35)));
}

int main(void) { return run_all_tests(); }
