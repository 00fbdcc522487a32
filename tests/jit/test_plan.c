// The memory that a replay uses, as tg_describe shows it.
#include "support/testing.h"

#define FOR_EACH(entry, object, key) \
  for (const cJSON* entry = json_array(object, key)->child; entry; entry = entry->next)

// Far more than any plan here may use, and more buffers of one kind than any has.
enum { max_bytes = 1 << 14, max_buffers = 16 };

static bool is_in(const cJSON* access, const char* memory) {
  return !strcmp(json_text(access, "memory"), memory);
}

// The distinct bytes of one kind of memory that the plan writes, on one device or on any. Checks on
// the way that every read of an arena has been written before, on the kernel's own device.
static int64_t written_bytes(tg_jit* jit, const char* memory, const char* device) {
  const cJSON* plan = describe(tg_jit_plan(jit));
  bool(*written)[max_bytes] = scratch(max_buffers, sizeof *written);
  int64_t count = 0;
  FOR_EACH(kernel, plan, "kernels") {
    if (device && strcmp(json_text(kernel, "device"), device)) continue;
    for (int writes = 0; writes < 2; writes++) {
      FOR_EACH(access, kernel, writes ? "writes" : "reads") {
        if (!is_in(access, memory)) continue;
        int64_t index = json_int(access, "index"), first = json_int(access, "offset");
        int64_t end = first + json_int(access, "bytes");
        assert_true(index >= 0 && index < max_buffers && first >= 0 && end <= max_bytes);
        assert_string_equal(json_text(access, "device"), json_text(kernel, "device"));
        if (is_in(access, "arena")) {
          const cJSON* arena = cJSON_GetArrayItem(json_array(plan, "arenas"), (int)index);
          assert_string_equal(json_text(arena, "device"), json_text(kernel, "device"));
          assert_true(end <= json_int(arena, "bytes"));
          for (int64_t i = first; i < end; i++) assert_true(writes || written[index][i]);
        }
        for (int64_t i = first; i < end && writes; i++) {
          count += !written[index][i];
          written[index][i] = true;
        }
      }
    }
  }
  return count;
}

static int64_t scratch_floats(tg_jit* jit, const char* device) {
  return (written_bytes(jit, "arena", device) + written_bytes(jit, "state", device)) / 4;
}

// Each link reads backwards, so a kernel that wrote over its own operand would be caught.
static tg_tensor* chain(tg_tensor* x, int kernels) {
  for (int i = 0; i < kernels; i++) x = tg_contiguous(plus(reversed(x), 1));
  return x;
}

// `chain` over first, first + 1, ..., first + 31.
static void assert_chain(tg_tensor* y, double first, int kernels) {
  double expected[32];
  for (int i = 0; i < 32; i++) expected[i] = first + (kernels % 2 ? 31 - i : i) + kernels;
  assert_array(y, expected, 32, 0);
}

static tg_tensor* ramp(double first) { return realized(plus(counting(SHAPE(32)), first)); }

JIT_FUNCTION(chain_of_each_input) {
  for (size_t i = 0; i < n_in; i++) out[i] = chain(in[i], *(const int*)user);
  return NULL;
}

TEST(plan_reuses_dead_buffers) {
  static int lengths[] = {3, 30};
  for (size_t n = 0; n < COUNT(lengths); n++) {
    tg_jit* jit = jit_of(chain_of_each_input, &lengths[n], NULL);
    for (int i = 0; i < 4; i++) {
      tg_tensor* x = ramp(100 * i);
      void* place = pointer_of(x);
      assert_chain(CALL(jit, x), 100 * i, lengths[n]);
      assert_chain(x, 100 * i, 0);
      assert_ptr_equal(pointer_of(x), place);
    }
    assert_int_equal(tg_jit_kernel_count(jit), lengths[n]);
    assert_between(scratch_floats(jit, NULL), 32, 64);
    assert_int_equal(written_bytes(jit, "input", NULL), 0);
    assert_int_equal(written_bytes(jit, "output", NULL), 32 * 4);
  }
}

JIT_FUNCTION(narrow_and_widen) {
  tg_tensor* sum = tg_contiguous(tg_add(in[0], in[1]));
  tg_tensor* folded = tg_contiguous(tg_sub(part(sum, 0, 32), part(sum, 32, 64)));
  tg_tensor* shifted = chain(folded, 1);
  tg_tensor* wide = tg_contiguous(tg_mul(tg_cat(TENSORS(shifted, shifted), 0), in[1]));
  out[0] = tg_add(wide, reversed(in[0]));
  return NULL;
}

TEST(plan_survives_output_fed_back) {
  for (int reuse = 0; reuse < 2; reuse++) {
    tg_jit* jit = jit_of(narrow_and_widen, NULL, text("reuse_outputs=%d", reuse));
    double a[64], b[64], next[64];
    for (int i = 0; i < 64; i++) {
      a[i] = i * i % 7;
      b[i] = i % 3 - 1;
    }
    tg_tensor *x = vector_of(TG_FLOAT32, a, 64), *fixed = vector_of(TG_FLOAT32, b, 64);
    for (int call = 0; call < 6; call++) {
      for (int i = 0; i < 64; i++) {
        int j = 31 - i % 32;
        next[i] = (a[j] + b[j] - a[j + 32] - b[j + 32] + 1) * b[i] + a[63 - i];
      }
      memcpy(a, next, sizeof a);
      x = CALL(jit, x, fixed);
      assert_array(x, a, 64, 0);
    }
    assert_int_equal(tg_jit_kernel_count(jit), 5);
    assert_between(written_bytes(jit, "arena", NULL) / 4.0, 32, 128);
  }
}

JIT_FUNCTION(chain_and_hold) {
  tg_tensor **held = user, *x = in[0];
  for (int i = 0; i < 4; i++) {
    x = chain(x, 1);
    tg_release(held[i]);
    held[i] = tg_retain(x);
  }
  out[0] = chain(x, 1);
  return NULL;
}

TEST(plan_keeps_held_buffers) {
  tg_tensor* held[4] = {0};
  tg_jit* jit = jit_of(chain_and_hold, held, NULL);
  for (int call = 0; call < 5; call++) {
    assert_chain(CALL(jit, ramp(100 * call)), 100 * call, 5);
    for (int i = 0; i < 4; i++) assert_chain(held[i], 100 * call, i + 1);
  }
  assert_int_equal(written_bytes(jit, "state", NULL), 4 * 32 * 4);
  assert_int_equal(written_bytes(jit, "arena", NULL), 0);
  for (int i = 0; i < 4; i++) {
    for (int j = 0; j < i; j++) assert_ptr_not_equal(pointer_of(held[i]), pointer_of(held[j]));
  }
  for (int i = 0; i < 4; i++) tg_release(held[i]);
}

JIT_FUNCTION(chain_with_late_operand) {
  out[0] = chain(tg_contiguous(tg_add(chain(in[0], 2), user)), 4);
  return NULL;
}

TEST(plan_keeps_late_inputs) {
  tg_tensor* late = filled(SHAPE(32), 1000);
  tg_jit* jit = jit_of(chain_with_late_operand, late, NULL);
  for (int i = 0; i < 5; i++) {
    assert_chain(CALL(jit, ramp(100 * i)), 100 * i + 1000, 6);
    assert_all(late, 1000);
  }
  assert_int_equal(written_bytes(jit, "state", NULL), 0);
  assert_int_equal(written_bytes(jit, "input", NULL), 0);
  assert_between(scratch_floats(jit, NULL), 32, 64);
}

TEST(plan_keeps_devices_apart) {
  static int length = 3;
  tg_device* other = tg_device_get(context, "CPU:1");
  tg_jit* jit = jit_of(chain_of_each_input, &length, NULL);
  for (int i = 0; i < 4; i++) {
    tg_tensor* out[2];
    assert_ok(tg_jit_call(jit, TENSORS(ramp(i), realized(tg_to(ramp(-i), other))), out, 2));
    assert_chain(out[0], i, 3);
    assert_chain(out[1], -i, 3);
    assert_string_equal(tg_device_name(tg_device_of(out[1])), "CPU:1");
  }
  const cJSON* kernels = json_array(describe(tg_jit_plan(jit)), "kernels");
  const char* names[] = {tg_device_name(cpu), "CPU:1"};
  for (size_t i = 0; i < COUNT(names); i++) {
    assert_int_equal(json_count(kernels, "device", names[i]), 3);
    assert_between(scratch_floats(jit, names[i]), 32, 64);
  }
}

JIT_FUNCTION(chain_from_a_scalar) {
  tg_tensor* first = tg_contiguous(tg_add(tg_arange(cpu, TG_FLOAT32, 0, 32, 1), in[0]));
  out[0] = chain(tg_contiguous(tg_add(chain(first, 2), in[0])), 2);
  return NULL;
}

TEST(plan_allows_scalar_arguments) {
  tg_jit* jit = jit_of(chain_from_a_scalar, NULL, NULL);
  for (int i = 0; i < 5; i++) assert_chain(CALL(jit, tg_variable(cpu, "n", 0, 9, i)), 2 * i, 4);
  const cJSON* kernels = json_array(describe(tg_jit_plan(jit)), "kernels");
  assert_int_equal(cJSON_GetArraySize(kernels), 6);
  assert_int_equal(cJSON_GetArraySize(json_array(kernels->child, "reads")), 0);
  assert_between(scratch_floats(jit, NULL), 32, 64);
  assert_int_equal(function_calls, 2);
}

int main(void) { return run_all_tests(); }
