// Lending and borrowing memory through DLPack.
#include "support/testing.h"

// As the specification has it, independently of the library's own declaration.
typedef struct DLManagedTensorVersioned {
  uint32_t major, minor;
  void* owner;
  void (*deleter)(struct DLManagedTensorVersioned* self);
  uint64_t flags;
  void* data;
  int32_t device_type, device_id, ndim;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} Managed;

static void count_deletion(Managed* self) { count_release(self->owner); }

static Managed two_floats(float* data, int* deletions) {
  static int64_t shape[] = {2};
  return (Managed){1, 0, deletions, count_deletion, 0, data, 1, 0, 1, 2, 32, 1, shape, NULL, 4};
}

TEST(an_import_shares_memory_until_its_last_user_goes) {
  float data[] = {1, 2, 3};
  int deletions = 0;
  Managed managed = two_floats(data, &deletions);
  SCOPED {
    tg_tensor* x = tg_from_dlpack(cpu, &managed);
    assert_ok(tg_assign(x, times(x, 10)));
    assert_values(x, 20, 30);
    assert_true(data[0] == 1 && data[2] == 30 && deletions == 0);
  }
  assert_int_equal(deletions, 1);
}

TEST(a_refused_import_is_deleted_once) {
  float data[3] = {0};
  int deletions = 0;
  Managed bad[6];
  for (size_t i = 0; i < COUNT(bad); i++) bad[i] = two_floats(data, &deletions);
  bad[0].major = 2;
  bad[1].device_type = 2;
  bad[2].lanes = 4;
  bad[3].ndim = -1;
  bad[4].shape = NULL;
  assert_fails(tg_from_dlpack(cpu, &bad[0]), TG_ERR_UNSUPPORTED, "DLPack 2");
  assert_fails(tg_from_dlpack(cpu, &bad[1]), TG_ERR_DEVICE, "device type 2");
  assert_fails(tg_from_dlpack(cpu, &bad[2]), TG_ERR_DTYPE, "4 lanes");
  assert_non_null(tg_check(tg_from_dlpack(cpu, &bad[3])));
  assert_fails(tg_from_dlpack(cpu, &bad[4]), TG_ERR_ARGUMENT, "NULL");
  assert_fails(tg_from_dlpack(NULL, &bad[5]), TG_ERR_ARGUMENT);
  assert_fails(tg_from_dlpack(cpu, NULL), TG_ERR_ARGUMENT, "NULL");
  assert_int_equal(deletions, COUNT(bad));
}

TEST(an_export_sees_assignments_and_outlives_its_tensor) {
  Managed* managed = NULL;
  SCOPED {
    tg_tensor* x = times(F32(1, 2, 3), 2);
    assert_true(tg_is_view(reversed(x)) && !tg_is_view(x) && !tg_is_view(NULL));
    assert_ok(tg_to_dlpack(reversed(x), &managed));
    tg_tensor* earlier = plus(x, 0.5);
    assert_ok(tg_assign(x, plus(x, 1)));
    assert_values(earlier, 2.5, 4.5, 6.5);
    assert_error(tg_to_dlpack(x, NULL), TG_ERR_ARGUMENT, "NULL");
  }
  assert_true(managed->shape[0] == 3 && managed->strides[0] == -1 && *(float*)managed->data == 7);
  assert_values(tg_from_dlpack(cpu, managed), 7, 5, 3);
  assert_error(tg_to_dlpack(NULL, &managed), TG_ERR_ARGUMENT);
  assert_null(managed);
}

int main(void) { return run_all_tests(); }
