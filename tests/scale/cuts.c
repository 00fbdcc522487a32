// Jobs with many values whose histories are cut, by a realize or by a file.
#include "scale/growth.h"
#include "support/shipping.h"

// Each value comes from all those before it: through a history if the first is marked, and
// otherwise through a lineage that is too long to list.
static void save_a_chain(int64_t count, const void* mark) {
  tg_tensor** steps = scratch(count, sizeof *steps);
  steps[0] = mark ? marked(F32(1)) : F32(1);
  for (int64_t i = 1; i < count; i++) steps[i] = realized(tg_neg(steps[i - 1]));
  tg_dict* all = DICT({"y", sum_all(tg_square(tg_cat(steps, count, 0)))},
                      {"middle", steps[count / 2]}, {"last", steps[count - 1]});
  tg_blob* file = bytes_saved(all, NULL);
  tg_dict* loaded = loaded_from(file, NULL);
  stop_measuring();
  assert_between(tg_blob_size(file), 0, 256 * (double)count);
  tg_tensor *y = tg_dict_get(loaded, "y"), *found = NULL;
  assert_error(tg_gradient(y, TENSORS(tg_dict_get(loaded, "middle")), &found), TG_ERR_ARGUMENT,
               "cut the path");
  assert_values(gradient(y, tg_dict_get(loaded, "last")), count % 2 == 0 ? -2 : 2);
}

TEST(saving_a_graph_over_many_realized_steps) {
  check_growth("realized steps, saved", save_a_chain, NULL, (Sizes){1000, 20000});
  check_growth("steps with histories, saved", save_a_chain, "mark", (Sizes){1000, 20000});
}

// The gradient must prove that no view, nor any under it, lies behind the cut.
static void differentiate_views(int64_t count, UNUSED const void* user) {
  tg_tensor* source = F32(-3, -5);
  tg_tensor* weight = realized(tg_neg(source));
  tg_tensor** views = scratch(count, sizeof *views);
  for (int64_t i = 0; i < count; i++) views[i] = reversed(i == 0 ? F32(1, 2) : views[i - 1]);
  tg_tensor** gradients = scratch(count, sizeof *gradients);
  assert_ok(tg_gradient(sum_all(tg_mul(views[count - 1], weight)), views, count, gradients));
  stop_measuring();
  assert_values(gradients[count - 1], 3, 5);
  assert_values(gradients[count - 2], 5, 3);
  tg_tensor* cut = realized(tg_neg(views[0]));
  assert_error(tg_gradient(sum_all(tg_mul(views[count - 1], cut)), views + count / 2, 1, gradients),
               TG_ERR_ARGUMENT, "cut the path");
}

TEST(gradients_of_many_stacked_views) {
  check_growth("stacked views, differentiated", differentiate_views, NULL, (Sizes){1000, 50000});
}

// Each term has too many ancestors to list, among which any weight could be but for its age.
static void differentiate_past_long_lineages(int64_t count, UNUSED const void* user) {
  tg_tensor* late = F32(1);
  tg_tensor* start = F32(3);
  for (int i = 0; i < 100; i++) start = realized(tg_neg(start));
  tg_tensor** terms = scratch(count, sizeof *terms);
  tg_tensor** weights = scratch(count, sizeof *weights);
  for (int64_t i = 0; i < count; i++) terms[i] = tg_mul(start, late);
  for (int64_t i = 0; i < count; i++) weights[i] = F32(2);
  realized(tg_neg(tg_cat(weights, count, 0)));
  for (int64_t i = 0; i < count; i++) realized(terms[i]);
  tg_tensor* loss = sum_all(tg_mul(tg_cat(terms, count, 0), tg_cat(weights, count, 0)));
  tg_tensor** gradients = scratch(count, sizeof *gradients);
  assert_ok(tg_gradient(loss, weights, count, gradients));
  stop_measuring();
  assert_values(gradients[count / 2], 3);
  assert_error(tg_gradient(loss, &late, 1, gradients), TG_ERR_ARGUMENT, "cut the path");
}

TEST(gradients_past_many_long_lineages) {
  check_growth("long lineages, differentiated", differentiate_past_long_lineages, NULL,
               (Sizes){100, 20000});
}
