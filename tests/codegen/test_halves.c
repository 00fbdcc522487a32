// Kernels and the interpreter convert half types in different ways, and must agree on every value.
#include "support/testing.h"

static const tg_dtype halves[] = {TG_FLOAT16, TG_BFLOAT16};

static tg_tensor* every_value(tg_device* device, tg_dtype half) {
  static uint16_t bits[1 << 16];
  for (size_t i = 0; i < COUNT(bits); i++) bits[i] = (uint16_t)i;
  return tg_from_data(device, half, SHAPE(COUNT(bits)), bits, sizeof bits);
}

// Each value, the tie above it, and the float32s on both sides of that tie, rounded.
static tg_tensor* rounded_neighbours(tg_device* device, tg_dtype half) {
  tg_tensor* all = tg_cast(every_value(device, half), TG_FLOAT64);
  tg_tensor* ties = tg_mul(tg_add(part(all, 0, -1), part(all, 1, 1 << 16)), tg_scalar(device, 0.5));
  tg_tensor* near = tg_cat(TENSORS(all, ties, tg_mul(ties, tg_scalar(device, 1 + 0x1p-23)),
                                   tg_mul(ties, tg_scalar(device, 1 - 0x1p-23))),
                           0);
  return tg_cast(tg_contiguous(tg_cast(tg_cast(near, TG_FLOAT32), half)), TG_FLOAT32);
}

TEST(kernels_round_as_the_interpreter_does) {
  tg_device* reference = tg_device_get(tg_context_new("interpret=on"), NULL);
  for (size_t i = 0; i < COUNT(halves); i++) {
    assert_same(rounded_neighbours(cpu, halves[i]), rounded_neighbours(reference, halves[i]));
  }
}

static tg_tensor* through(tg_dtype half, tg_tensor* x) {
  return tg_cast(tg_cast(x, half), TG_FLOAT32);
}

TEST(ties_go_to_even_and_the_range_ends_in_infinity) {
  assert_values(through(TG_FLOAT16, F32(2049, 2051, 65519, 65520, -70000, 0x1p-25, 0x3p-25, NAN)),
                2048, 2052, 65504, INFINITY, -INFINITY, 0, 0x1p-23, NAN);
  assert_values(through(TG_BFLOAT16, F32(257, 259, 3.4e38, 0x1p-133, NAN)), 256, 260, INFINITY,
                0x1p-133, NAN);
}

TEST(moving_a_half_keeps_its_bits) {
  for (size_t i = 0; i < COUNT(halves); i++) {
    const uint16_t* bits = bytes_of(tg_contiguous(reversed(every_value(cpu, halves[i]))));
    for (size_t k = 0; k < 1 << 16; k++) assert_int_equal(bits[k], 0xffff - k);
  }
}

TEST(sums_of_halves_are_kept_in_float32) {
  for (size_t i = 0; i < COUNT(halves); i++) {
    tg_tensor* ones = realized(tg_cast(filled(SHAPE(4096), 1), halves[i]));
    assert_dtype(tg_matmul(ones, ones), halves[i]);
    assert_true(item(tg_matmul(ones, ones)) == 4096);
    assert_true(item(part(tg_cumsum(ones, 0), 4095, 4096)) == 4096);
    assert_true(item(tg_scatter_reduce(part(ones, 0, 1), 0, tg_full(cpu, TG_INT32, SHAPE(4095), 0),
                                       ones, NULL)) == 4096);
  }
}

int main(void) { return run_all_tests(); }
