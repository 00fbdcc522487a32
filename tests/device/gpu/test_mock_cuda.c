// What the CUDA back end asks of its driver. It needs the mock in tests/device/drivers.
#include <dlfcn.h>

#include "support/testing.h"

static long long calls_of(const char* function) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  long long (*count)(const char*) = NULL;
  *(void**)&count = dlsym(driver, "mock_cuda_calls");
  assert_non_null(count);
  return count(function);
}

JIT_FUNCTION(four_kernels) {
  tg_tensor* x = tg_contiguous(tg_add(in[0], in[1]));
  for (int i = 0; i < 2; i++) x = tg_contiguous(reversed(times(x, 3)));
  out[0] = sum_all(x);
  return NULL;
}

TEST(a_replay_is_one_graph_launch_that_waits_for_nothing) {
  tg_jit* jit = jit_of(four_kernels, NULL, NULL);
  tg_tensor* x = F32(1, 2);
  for (int call = 0; call < 4; call++) CALL(jit, x, tg_variable(cpu, "n", 0, 9, call));
  long long kernels = calls_of("cuLaunchKernel"), graphs = calls_of("cuGraphLaunch");
  long long waits = calls_of("cuStreamSynchronize"), made = calls_of("cuGraphCreate");
  long long updates = calls_of("cuGraphExecKernelNodeSetParams");

  tg_tensor* sums[5];
  for (int call = 0; call < 5; call++) sums[call] = CALL(jit, x, tg_variable(cpu, "n", 0, 9, call));
  assert_int_equal(calls_of("cuGraphLaunch"), graphs + 5);
  assert_int_equal(calls_of("cuLaunchKernel"), kernels);
  assert_int_equal(calls_of("cuGraphCreate"), made);
  assert_int_equal(calls_of("cuStreamSynchronize"), waits);
  // Only the first kernel has a new scalar, and the last a new output.
  assert_int_equal(calls_of("cuGraphExecKernelNodeSetParams"), updates + 2 * 5);
  for (int call = 0; call < 5; call++) assert_values(sums[call], 9 * (3 + 2 * call));
}

TEST(a_context_gives_back_all_that_it_took) {
  SCOPED {
    tg_context* own = tg_context_new(NULL);
    tg_tensor* x = tg_arange(tg_device_get(own, "CUDA"), TG_FLOAT32, 0, 4, 1);
    realized(tg_mul(x, x));
  }
  assert_true(calls_of("cuMemAlloc") > 0);
  assert_int_equal(calls_of("cuMemFree"), calls_of("cuMemAlloc"));
  assert_int_equal(calls_of("cuModuleUnload"), calls_of("cuModuleLoadData"));
  assert_int_equal(calls_of("cuGraphDestroy"), calls_of("cuGraphCreate"));
  assert_int_equal(calls_of("cuGraphExecDestroy"), calls_of("cuGraphInstantiateWithFlags"));
  // The fixture's context has one still.
  assert_int_equal(calls_of("cuStreamDestroy") + 1, calls_of("cuStreamCreate"));
}

// The second card is newer than the mock's NVRTC, so it gets PTX.
TEST(a_graph_spans_two_cards_and_opencl) {
  tg_tensor* x = marked(F32(1, 2, 3));
  tg_tensor* y = tg_to(tg_mul(x, x), tg_device_get(context, "CUDA:1"));
  y = tg_to(tg_mul(y, y), tg_device_get(context, "CL"));
  y = tg_add(y, y);
  assert_values(y, 2, 32, 162);
  assert_values(gradient(y, x), 8, 64, 216);
}

TEST(a_full_card_takes_back_the_cache) {
  SCOPED assert_good(tg_empty(cpu, TG_UINT8, SHAPE(640 << 20)));
  assert_counter("cached_bytes", 640 << 20);
  assert_good(tg_empty(cpu, TG_UINT8, SHAPE(512 << 20)));
  assert_counter("cached_bytes", 0);
  assert_fails(tg_empty(cpu, TG_UINT8, SHAPE(640 << 20)), TG_ERR_MEMORY);
}

int main(void) { return run_all_tests(); }
