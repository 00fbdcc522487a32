// Data is saved without its history, and a gradient that would need one is an error after loading.
#include "support/shipping.h"
#include "support/testing.h"

static void* reloaded(void* handle) { return loaded_from(bytes_saved(handle, NULL), NULL); }

static tg_error* differentiating(tg_tensor* y, tg_tensor* x) {
  tg_tensor* found = NULL;
  return tg_gradient(sum_all(y), &x, 1, &found);
}

TEST(realizing_a_loaded_tensor_cuts_its_path_to_loaded_data) {
  tg_tensor* source = F32(1);
  tg_tensor* data = realized(times(source, 3));
  tg_dict* loaded = reloaded(DICT({"source", source}, {"data", data}, {"lazy", times(data, 5)}));
  tg_tensor* x = tg_dict_get(loaded, "data");
  tg_tensor* y = tg_add(realized(tg_dict_get(loaded, "lazy")), x);
  assert_error(differentiating(y, x), TG_ERR_ARGUMENT, "cut the path");
}

TEST(a_long_list_stands_for_the_ancestors_and_the_mark_of_an_earlier_one) {
  enum { count = 100 };
  tg_tensor* parts[count];
  tg_dict* all = tg_dict_new();
  for (int i = 0; i < count; i++) {
    parts[i] = F32(1);
    assert_ok(tg_dict_set(all, text("%d", i), parts[i]));
  }
  marked(parts[80]);
  tg_tensor* joined = tg_cat(parts, count, 0);
  assert_ok(tg_dict_set(all, "first", tg_neg(realized(times(joined, 2)))));
  assert_ok(tg_dict_set(all, "second", tg_neg(realized(times(joined, 3)))));
  tg_dict* loaded = reloaded(all);
  tg_tensor* last = tg_dict_get(loaded, "99");
  tg_tensor* y = tg_mul(tg_add(tg_dict_get(loaded, "second"), last), marked(F32(1)));
  assert_error(differentiating(y, last), TG_ERR_ARGUMENT, "cut the path");
  assert_error(tg_backward(sum_all(y)), TG_ERR_ARGUMENT, "cut the path");
}

// Random steps, each from a few earlier ones, with some far past the 64 that a list holds in full.
static void check_random_steps(uint64_t seed) {
  enum { count = 200, sampled = 12 };
  Random random = {seed};
  tg_tensor* steps[count];
  bool(*descends)[count] = scratch(count, sizeof *descends);
  for (int i = 0; i < count; i++) {
    if (i == 0 || one_in(&random, 4)) {
      steps[i] = seed % 2 == 0 && one_in(&random, 3) ? marked(F32(1)) : F32(1);
      continue;
    }
    const int64_t a = random_int(&random, i < 2 ? 0 : i - 2, i - 1),
                  b = random_int(&random, 0, i - 1);
    steps[i] = realized(tg_maximum(steps[a], steps[b]));
    for (int k = 0; k < i; k++)
      descends[i][k] = k == a || k == b || descends[a][k] || descends[b][k];
  }
  tg_dict* all = tg_dict_new();
  for (int k = 0; k < count; k++) {
    const int i = k * 77 % count;  // so that the table's order is not that of age
    assert_ok(tg_dict_set(all, text("data %d", i), steps[i]));
    assert_ok(tg_dict_set(all, text("lazy %d", i), tg_neg(steps[i])));
  }
  for (int pass = 0; pass < 2; pass++) {
    all = reloaded(all);
    for (int i = count - 1; i >= 0; i -= count / sampled) {
      for (int k = 0; k < count; k++) SCOPED {
          tg_tensor* x = tg_dict_get(all, text("data %d", k));
          tg_error* error = differentiating(tg_add(tg_dict_get(all, text("lazy %d", i)), x), x);
          if (descends[i][k]) assert_error(error, TG_ERR_ARGUMENT, "cut the path");
          if (k >= i) assert_ok(error);
        }
    }
  }
}

TEST(no_ancestor_is_forgotten_and_no_later_value_is_taken_for_one) {
  for_each_seed(1, 4, check_random_steps);
}

int main(void) { return run_all_tests(); }
