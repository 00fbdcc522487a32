// Graphs whose kernels run partly on a GPU and partly on the CPU.
#include "support/shipping.h"
#include "support/testing.h"

static tg_device* host(void) { return tg_device_get(context, "CPU"); }

static tg_tensor* across(tg_tensor* x, tg_tensor* weight, tg_device* middle) {
  tg_tensor* there =
      tg_tanh(tg_matmul(tg_to(tg_transpose(x, 0, 1), middle), tg_to(weight, middle)));
  return tg_matmul(x, tg_softmax(tg_to(there, tg_device_of(x)), 1));
}

TEST(values_and_gradients_cross_in_both_directions) {
  tg_device* devices[] = {cpu, host()};
  for (int from = 0; from < 2; from++) {
    tg_tensor* x = marked(realized(tg_to(noise(TG_FLOAT32, SHAPE(20, 33)), devices[from])));
    tg_tensor* weight = marked(noise(TG_FLOAT32, SHAPE(20, 17)));
    tg_tensor *y = across(x, weight, devices[1 - from]),
              *expected = across(x, weight, devices[from]);
    assert_close(gradient(tg_mul(y, y), x), gradient(tg_mul(expected, expected), x), 1e-4);
    assert_close(gradient(tg_mul(y, y), weight), gradient(tg_mul(expected, expected), weight),
                 1e-4);
    assert_close(y, expected, 1e-5);
  }
}

// Equal work that reads no tensor is one node, whichever devices ask for it.
TEST(what_belongs_to_no_device_serves_both) {
  tg_tensor* sums[2];
  tg_device* devices[] = {cpu, host()};
  for (int i = 0; i < 2; i++) {
    tg_tensor* running = tg_cumsum(tg_arange(devices[i], TG_FLOAT32, 0, 4, 1), 0);
    sums[i] = tg_add(part(running, 1, 4), tg_to(F32(10, 20, 30), devices[i]));
  }
  assert_ok(tg_realize(sums, 2));
  for (int i = 0; i < 2; i++) assert_values(sums[i], 11, 23, 36);
}

JIT_FUNCTION(accumulate_on_both) {
  tg_tensor** state = user;
  TRY(tg_assign(state[0], tg_add(state[0], sum_all(in[0]))));
  TRY(tg_assign(state[1],
                tg_add(state[1], sum_all(tg_to(times(in[0], 2), tg_device_of(state[1]))))));
  out[0] = tg_sub(tg_to(state[1], cpu), state[0]);
  return NULL;
}

TEST(a_jit_keeps_state_on_both_and_copies_a_changing_length) {
  tg_tensor* kept[] = {F32(0), realized(tg_to(F32(0), host()))};
  tg_jit* jit = jit_of(accumulate_on_both, kept, NULL);
  tg_tensor* ones = filled(SHAPE(8), 1);
  int total = 0;
  for (int length = 1; length <= 6; length++) {
    total += length;
    tg_tensor* stop = tg_variable(cpu, "length", 1, 8, length);
    assert_values(CALL(jit, tg_slice_sym(ones, 0, integer(0), stop, 1)), total);
    assert_values(kept[1], 2 * total);
  }
  assert_int_equal(function_calls, 2);
  assert_fails(tg_save_bytes(jit, "native=1"), TG_ERR_UNSUPPORTED, "CPU");
  tg_tensor* stop = tg_variable(cpu, "length", 1, 8, 8);
  tg_jit* loaded = loaded_from(bytes_saved(jit, NULL), NULL);
  assert_values(CALL(loaded, tg_slice_sym(ones, 0, integer(0), stop, 1)), total + 8);
}

TEST(machine_code_saved_from_a_gpu_is_the_cpus) {
  tg_blob* file = bytes_saved(CAPTURED(add_inputs, NULL, NULL, F32(1, 2), F32(3, 4)), "native=1");
  assert_values(CALL(loaded_from(file, "trust=1"), F32(1, 2), F32(5, 5)), 6, 7);
  use_context("compiler=off");
  cpu = host();
  assert_values(CALL(loaded_from(file, "trust=1"), F32(1, 2), F32(7, 7)), 8, 9);
}

int main(void) { return run_all_tests(); }
