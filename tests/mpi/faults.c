// Ranks that disagree, fail, leave or come late. It needs two or more.
#include "support/ranks.h"

// The last rank is the odd one.
static bool odd;

static void join_several(const char* options) {
  join_with(options);
  assert_true(ranks > 1);
  odd = rank == ranks - 1;
}

TEST(every_rank_is_told_how_they_disagree) {
  join_several(NULL);
  tg_tensor* x = F32(1, 2);
  assert_fails(summed(odd ? F32(1, 2, 3) : x), TG_ERR_SHAPE, "rank 0 is at all_reduce (sum)",
               "float32 (2)", text("rank %d", ranks - 1), "(3)");
  assert_fails(summed(odd ? MATRIX(1, 2, 1, 2) : x), TG_ERR_SHAPE, "(1, 2)");
  assert_fails(summed(odd ? filled(SHAPE(0), 0) : x), TG_ERR_SHAPE, "(0)");
  assert_fails(summed(odd ? I32(1, 2) : x), TG_ERR_DTYPE, "float32", "int32");
  assert_fails(tg_group_all_reduce(group, x, odd ? "reduction=max" : NULL), TG_ERR_ARGUMENT, "max");
  assert_fails(odd ? tg_group_all_gather(group, x) : summed(x), TG_ERR_ARGUMENT, "all_gather");
  assert_fails(tg_group_broadcast(group, x, odd), TG_ERR_ARGUMENT, "from rank 0", "from rank 1");
  tg_tensor* loss = sum_all(summed(marked(x)));
  assert_error(odd ? tg_check(summed(x)) : tg_backward(loss), TG_ERR_ARGUMENT, "for a gradient");
  assert_false(tg_has_grad(x));
  assert_in_step();
}

TEST(models_that_differ_are_refused_even_at_the_same_size) {
  join_several(NULL);
  tg_tensor* weight = odd ? MATRIX(1, 2, 7, 7) : MATRIX(2, 1, 8, 8);
  assert_error(tg_group_broadcast_state(group, DICT({"w", weight}), 0), TG_ERR_SHAPE, "checksum");
  assert_all(weight, odd ? 7 : 8);
  tg_tensor* parameters[] = {F32(0), F32(0), F32(0)};
  assert_ok(tg_set_grad(parameters[0], F32(rank)));
  assert_ok(tg_set_grad(parameters[odd ? 1 : 2], F32(1)));
  assert_error(tg_group_average_gradients(group, parameters, 3, "bucket=4"), TG_ERR_SHAPE,
               "checksum");
  assert_values(tg_grad(parameters[0]), rank);
  assert_in_step();
}

// Adds the sum of in[0][in[1]] over the ranks to the state, which has changed before that too.
JIT_FUNCTION(accumulate) {
  TRY(tg_assign(user, plus(user, 1)));
  out[0] = sum_all(summed(tg_gather(in[0], 0, in[1])));
  return tg_assign(user, tg_add(user, out[0]));
}

TEST(a_replay_that_fails_on_one_rank_fails_on_all_and_changes_nothing) {
  join_several(NULL);
  tg_tensor *total = F32(0), *x = F32(1, 2);
  tg_jit* jit = jit_of(accumulate, total, NULL);
  assert_ok(tg_jit_set_dynamic(jit, 1, 0, "n", 1, 8));
  captured(jit, TENSORS(x, I32(0)));
  assert_error(CALL_ERROR(jit, x, odd ? I32(0, 0) : I32(0)), TG_ERR_SHAPE, "(1)", "(2)");
  assert_error(odd ? tg_check(tg_group_all_gather(group, x)) : CALL_ERROR(jit, x, I32(0)),
               TG_ERR_ARGUMENT, "disagree");
  assert_error(CALL_ERROR(jit, x, I32(odd ? 5 : 0)), odd ? TG_ERR_ARGUMENT : TG_ERR_IO,
               odd ? "index" : text("rank %d failed", ranks - 1));
  assert_error(CALL_ERROR(jit, odd ? F32(1) : x, I32(0)), odd ? TG_ERR_JIT : TG_ERR_IO,
               odd ? "argument 0" : "failed");
  assert_values(total, 2 * (1 + ranks));
  assert_values(CALL(jit, x, I32(1, 1)), 4 * ranks);
  assert_int_equal(function_calls, 2);
}

TEST(a_call_that_fails_on_one_rank_fails_on_all) {
  join_several("timeout=120");
  tg_tensor* wrong[] = {NULL, tg_add(F32(1, 2), F32(1, 2, 3)), tg_gather(F32(1), 0, I32(5))};
  for (size_t i = 0; i < COUNT(wrong); i++) {
    tg_error* error = tg_check(summed(odd ? wrong[i] : F32(1)));
    assert_non_null(error);
    if (!odd) assert_error(error, TG_ERR_IO, text("rank %d failed", ranks - 1));
  }
  assert_in_step();
}

JIT_FUNCTION(read_a_sum) {
  double value = 0;
  TRY(tg_item(summed(user), &value));
  out[0] = times(in[0], value);
  return NULL;
}

JIT_FUNCTION(sum_over_ranks) {
  out[0] = summed(in[0]);
  return NULL;
}

TEST(what_a_replay_could_not_repeat_is_refused) {
  join_several(NULL);
  assert_error(CAPTURE_ERROR(jit_of(read_a_sum, F32(1), NULL), F32(1)), TG_ERR_JIT, "collective");
  tg_jit* jit = CAPTURED(sum_over_ranks, NULL, NULL, F32(1));
  assert_fails(tg_save_bytes(jit, "native=1"), TG_ERR_UNSUPPORTED, "collectives");
  assert_contains(tg_blob_data(tg_describe(tg_jit_plan(jit), NULL)), "collective_1");
  tg_blob* file = bytes_saved(jit, NULL);
  use_context(NULL);
  jit = loaded_from(file, NULL);
  assert_error(CALL_ERROR(jit, F32(1)), TG_ERR_JIT, text("group of %d", ranks), "tg_group_join");
  join_several(NULL);
  assert_values(CALL(jit, F32(2)), 2 * ranks);
}

TEST(a_rank_that_leaves_ends_the_group) {
  join_several(NULL);
  use_context(NULL);
  join_several(NULL);
  if (odd) {
    assert_ok(tg_group_leave(group));
  } else {
    assert_fails(summed(F32(1)), TG_ERR_IO, "has left the group");
  }
  assert_fails(summed(F32(1)), TG_ERR_IO, "the group has ended");
}

TEST(a_rank_that_is_late_ends_the_group_for_itself_too) {
  join_several(NULL);
  tg_group* patient = group;
  tg_tensor* signal = F32(0);
  use_context(NULL);
  join_several(NULL);
  if (rank == 0) join_several("timeout=0.2");
  // Too large to be sent without its receiver.
  tg_tensor* x = filled(SHAPE(1 << 18), 1);
  if (!odd) assert_fails(summed(x), TG_ERR_IO, "time limit of 0.2 s");
  assert_good(tg_group_all_reduce(patient, signal, NULL));
  if (odd) assert_fails(summed(x), TG_ERR_IO, "has left");
}

int main(void) { return run_all_tests(); }
