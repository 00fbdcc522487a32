// Memory is held exactly as long as something needs it, and within the context's limits.
#include "support/testing.h"

enum { mebibyte = 1 << 20 };

static tg_tensor* megabytes(int64_t count) {
  size_t size = (size_t)count * mebibyte;
  uint8_t* data = scratch(size, 1);
  data[size - 1] = (uint8_t)count;
  return tg_from_data(cpu, TG_UINT8, SHAPE((int64_t)size), data, size);
}

static void assert_intact(tg_tensor* x, int64_t count) {
  assert_int_equal(((const uint8_t*)pointer_of(x))[count * mebibyte - 1], count);
}

TEST(backward_leaves_nothing_alive) {
  tg_tensor* a = marked(realized(tg_rand(cpu, TG_FLOAT32, SHAPE(10, 10))));
  tg_tensor* b = marked(realized(tg_rand(cpu, TG_FLOAT32, SHAPE(10, 10))));
  SCOPED {
    assert_ok(tg_backward(sum_all(tg_mul(a, b))));
    assert_same(tg_grad(a), b);
    assert_same(tg_grad(b), a);
  }
  tg_release(a);
  tg_release(b);
  assert_counter("live_tensors", 0);
  assert_counter("live_buffers", 0);
  assert_counter("live_bytes", 0);
}

TEST(live_counts_follow_each_release) {
  tg_tensor *a = marked(F32(1, 2)), *b = marked(F32(3, 4));
  assert_counter("live_tensors", 2);
  SCOPED assert_ok(tg_backward(sum_all(tg_mul(a, b))));
  assert_counter("live_tensors", 4);
  tg_release(b);
  assert_counter("live_tensors", 2);
  b = marked(F32(10, 20));
  SCOPED assert_ok(tg_backward(sum_all(tg_mul(a, b))));
  assert_counter("live_tensors", 4);
  tg_release(b);
  assert_counter("live_tensors", 2);
  assert_values(tg_grad(a), 13, 24);
}

TEST(schedule_holds_no_buffers) {
  tg_tensor* x = counting(SHAPE(256));
  SCOPED {
    tg_schedule* schedule = tg_schedule_new(TENSORS(sum_all(tg_contiguous(plus(x, 1)))));
    assert_int_equal(tg_schedule_kernel_count(schedule), 2);
    assert_counter("live_buffers", 1);
  }
  assert_counter("kernels_run", 0);
  SCOPED assert_values(sum_all(x), 32640);
  tg_release(x);
  assert_counter("live_buffers", 0);
}

TEST(schedule_keeps_inputs_until_run) {
  tg_tensor* x = F32(1, 2, 3);
  tg_tensor* y = tg_mul(x, x);
  tg_schedule* schedule = tg_schedule_new(&y, 1);
  tg_release(x);
  // This would take over x's memory if that had been freed.
  tg_tensor* other = F32(7, 7, 7);
  assert_ok(tg_schedule_run(schedule));
  tg_release(other);
  assert_true(tg_is_realized(y));
  assert_values(y, 1, 4, 9);
  assert_counter("live_buffers", 1);
}

TEST(traversal_holds_no_buffers) {
  tg_tensor* x = F32(1, 2, 3);
  tg_tensor* y = tg_add(x, x);
  assert_int_equal(count_nodes(y, "add"), 1);
  assert_values(y, 2, 4, 6);
  tg_release(x);
  tg_release(y);
  assert_counter("live_buffers", 0);
  assert_counter("live_tensors", 0);
}

TEST(allocator_reuses_freed_buffers) {
  use_context("allocator_cache=6656K");
  tg_release(megabytes(2));
  assert_between(counter("cached_bytes"), 2 * mebibyte, 2.25 * mebibyte);
  tg_tensor *two = megabytes(2), *one = megabytes(1), *four = megabytes(4);
  assert_intact(two, 2);
  assert_counter("allocations", 3);
  assert_counter("cached_bytes", 0);

  // Seven megabytes exceed the cap, so the buffer that was freed first goes.
  tg_release(two);
  tg_release(one);
  tg_release(four);
  assert_between(counter("cached_bytes"), 5 * mebibyte, 5.5 * mebibyte);
  assert_intact(megabytes(4), 4);
  assert_intact(megabytes(1), 1);
  assert_counter("allocations", 3);
  assert_intact(megabytes(2), 2);
  assert_counter("allocations", 4);

  use_context("memory_limit=8M");
  tg_release(megabytes(5));
  SCOPED assert_intact(megabytes(7), 7);
  assert_true(counter("cached_bytes") > 0);
  assert_fails(megabytes(9), TG_ERR_MEMORY);
  assert_counter("cached_bytes", 0);
}

TEST(trim_gives_the_cache_back) {
  tg_tensor* kept = megabytes(1);
  tg_release(megabytes(2));
  assert_true(counter("cached_bytes") >= 2 * mebibyte);
  assert_ok(tg_context_trim(context));
  assert_counter("cached_bytes", 0);
  assert_intact(kept, 1);
}

TEST(lowering_the_caches_cap_takes_effect_at_once) {
  tg_release(megabytes(2));
  assert_ok(tg_context_set(context, "allocator_cache=0"));
  assert_counter("cached_bytes", 0);
  tg_release(megabytes(1));
  assert_counter("cached_bytes", 0);
}

TEST(byte_counters_follow_the_live_tensors) {
  tg_tensor* a = megabytes(1);
  megabytes(2);
  assert_between(counter("live_bytes"), 3 * mebibyte, 3.25 * mebibyte);
  tg_release(a);
  assert_between(counter("live_bytes"), 2 * mebibyte, 2.25 * mebibyte);
  assert_between(counter("peak_bytes"), 3 * mebibyte, 3.25 * mebibyte);
  assert_counter("live_buffers", 1);
}

TEST(a_result_over_the_memory_limit_fails_and_can_be_computed_later) {
  use_context("memory_limit=1M");
  tg_tensor* large = tg_contiguous(tg_expand(F32(3), SHAPE(mebibyte)));
  assert_error(tg_realize(&large, 1), TG_ERR_MEMORY, "limit");
  assert_false(tg_is_realized(large));
  assert_values(plus(F32(1, 2), 1), 2, 3);
  assert_ok(tg_context_set(context, "memory_limit=16M"));
  assert_all(large, 3);
}

TEST(scratch_counts_against_the_memory_limit) {
  use_context("memory_limit=1M");
  tg_tensor* total = ALONE(sum_all(tg_contiguous(tg_expand(F32(3), SHAPE(mebibyte)))));
  assert_error(tg_realize(&total, 1), TG_ERR_MEMORY);
  assert_counter("live_buffers", 1);
  assert_true(counter("peak_bytes") <= mebibyte);
}

TEST(a_realized_result_lets_go_of_its_inputs) {
  tg_tensor* x = filled(SHAPE(1000), 0);
  for (int i = 0; i < 50; i++) {
    tg_tensor* next = realized(tg_relu(x));
    tg_release(x);
    x = next;
    assert_counter("live_buffers", 1);
  }
  assert_all(x, 0);
}

TEST(a_view_keeps_its_base_alive_and_takes_no_memory) {
  tg_tensor* base = counting(SHAPE(6));
  tg_tensor* view = realized(part(base, 2, 4));
  assert_ptr_equal(pointer_of(view), (float*)pointer_of(base) + 2);
  tg_release(base);
  assert_counter("live_buffers", 1);
  assert_values(view, 2, 3);
}

TEST(kernel_and_schedule_caches_are_bounded) {
  use_context("kernel_cache=3 schedule_cache=2");
  tg_jit* jit = jit_of(add_inputs, NULL, "warmup=0");
  assert_values(CALL(jit, F32(1), F32(2)), 3);
  for (int round = 0; round < 2; round++) {
    for (int n = 2; n < 10; n++) {
      SCOPED assert_values(sum_all(counting(SHAPE(n))), n * (n - 1) / 2.0);
      assert_between(counter("cached_kernels"), 1, 3);
      assert_between(counter("cached_schedules"), 1, 2);
    }
  }
  // A capture keeps its kernels, whatever the cache has dropped.
  int64_t compiled = counter("kernels_compiled");
  assert_values(CALL(jit, F32(5), F32(2)), 7);
  assert_counter("kernels_compiled", compiled);
}

TEST(state_that_is_never_read_holds_few_earlier_steps) {
  enum { size = 1000, steps = 400 };
  tg_tensor* total = F32(0);
  for (int step = 0; step < steps; step++) {
    SCOPED assert_ok(tg_assign(total, tg_add(total, sum_all(filled(SHAPE(size), 1)))));
    assert_between(counter("live_bytes"), 0, 40.0 * size * sizeof(float));
  }
  assert_values(total, size * steps);
}

int main(void) { return run_all_tests(); }
