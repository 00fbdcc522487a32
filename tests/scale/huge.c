// Tensors of more than 2^31 elements.
#include <sys/mman.h>

#include "scale/growth.h"
#include "support/folders.h"

static const int64_t width = 1 << 16;
static const int64_t full_height = (1 << 15) + 2;
// A prime, so that the elements that are checked lie in every column.
static const int64_t sampling_step = 4099;

// Zeros, which take no memory until they are written.
static int8_t* untouched_memory(int64_t bytes) {
  void* memory =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  assert_true(memory != MAP_FAILED);
  return memory;
}

static tg_tensor* wrapped(int8_t* data, int64_t height) {
  return tg_wrap(cpu, TG_INT8, (int64_t[]){height, width}, NULL, 2, data, NULL, NULL, NULL);
}

// The greatest element, 127, is just before the end.
static void check_reading(tg_tensor* x, int64_t count, int64_t sum, const int8_t* data) {
  tg_tensor* flat = tg_reshape(x, SHAPE(-1));
  assert_int_equal(tg_numel(flat), count);
  assert_values(sum_all(tg_cast(flat, TG_INT64)), (double)sum);
  tg_tensor* place = tg_argmax(flat, 0, false);
  assert_values(place, (double)count - 2);
  assert_dtype(place, count > INT32_MAX ? TG_INT64 : TG_INT32);
  assert_values(tg_neg(part(flat, count - 3, count)), -data[count - 3], -127, -data[count - 1]);
  assert_values(tg_gather(flat, 0, VECTOR(TG_INT64, (double)count - 2, 5)), 127, data[5]);
}

static void check_samples(tg_tensor* y, const int8_t* data, int64_t count, int sign) {
  const int8_t* elements = pointer_of(y);
  for (int64_t i = count - 2; i >= 0; i -= sampling_step) {
    assert_int_equal(elements[i], sign * data[i]);
  }
}

static void check_transposing(tg_tensor* x, const int8_t* data, int64_t height) {
  const int8_t* turned = pointer_of(tg_contiguous(tg_transpose(x, 0, 1)));
  for (int64_t i = height * width - 2; i >= 0; i -= sampling_step) {
    assert_int_equal(turned[i % width * height + i / width], data[i]);
  }
}

static void check_product(tg_tensor* x, const int8_t* data, int64_t height) {
  tg_tensor* ones = filled(SHAPE(width, 1), 1);
  const double* sums = values_of(tg_matmul(tg_cast(x, TG_FLOAT32), ones));
  for (int64_t i = height - 1; i >= 0; i -= 101) {
    int64_t sum = 0;
    for (int64_t j = 0; j < width; j++) sum += data[i * width + j];
    assert_int_equal((int64_t)sums[i], sum);
  }
}

static void use_stored_tensor(int64_t count, UNUSED const void* user) {
  const int64_t height = count / width;
  count = height * width;
  int8_t* data = untouched_memory(count);
  // Each row starts one place further into this.
  int8_t* pattern = scratch(width + height, 1);
  for (int64_t i = 0; i < width + height; i++) pattern[i] = (int8_t)(i % 101);
  int64_t row_sum = 0;
  for (int64_t j = 0; j < width; j++) row_sum += pattern[j];
  int64_t sum = 0;
  for (int64_t i = 0; i < height; i++) {
    memcpy(data + i * width, pattern + i, width);
    sum += row_sum;
    row_sum += pattern[i + width] - pattern[i];
  }
  sum += 127 - data[count - 2];
  data[count - 2] = 127;

  tg_tensor* x = wrapped(data, height);
  check_reading(x, count, sum, data);
  SCOPED check_samples(tg_neg(x), data, count, -1);
  SCOPED check_transposing(x, data, height);
  SCOPED check_product(x, data, height);
  static const char* const names[] = {"x.tg", "x.safetensors"};
  for (size_t i = 0; i < COUNT(names); i++) SCOPED {
      const char* path = text("%s/%s", new_folder(), names[i]);
      assert_ok(tg_save(DICT({"x", x}), path, NULL));
      check_samples(tg_dict_get(tg_load(cpu, path, NULL), "x"), data, count, 1);
    }
}

CPU_TEST(table_stored_elements) {
  const Sizes sizes = {20 * width, full_height * width};
  check_growth("stored elements", use_stored_tensor, NULL, sizes);
}

CPU_TEST(kernels_read_and_write_past_2_to_the_31) {
  const int64_t count = full_height * width;
  int8_t* data = untouched_memory(count);
  data[5] = 3;
  data[count - 3] = 4;
  data[count - 2] = 127;
  SCOPED {
    tg_tensor* x = wrapped(data, full_height);
    SCOPED check_reading(x, count, 134, data);
    assert_ok(tg_index_assign(x, "-1, -1", NULL, 0, integer(9)));
    assert_int_equal(data[count - 1], 9);
    assert_between(counter("peak_bytes"), 0, 64 << 20);
  }
  munmap(data, count);
}
