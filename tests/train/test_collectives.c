// Each collective and its gradient, in a group of any size. check_mpi.py runs it under mpirun too.
#include "support/ranks.h"

static const char* const reductions[] = {"reduction=sum", "reduction=mean", "reduction=max",
                                         "reduction=min"};

// The same on every rank, with a row for each, so that one process can work out any result.
static tg_tensor* rows_of(tg_dtype dtype, int64_t columns) {
  return noise(dtype, SHAPE(ranks, columns));
}

static tg_tensor* row(tg_tensor* x, int index) {
  return tg_reshape(part(x, index, index + 1), SHAPE(size_of(x, 1)));
}

static tg_tensor* reduced_rows(tg_tensor* x, size_t reduction) {
  tg_tensor* (*const reduce[])(tg_tensor*, const int64_t*, size_t, bool) = {tg_sum, tg_mean, tg_max,
                                                                            tg_min};
  return reduce[reduction](x, AXES(0), false);
}

// Halves are read as float32.
static void assert_matches(tg_tensor* x, tg_tensor* expected) {
  tg_dtype dtype = tg_dtype_of(expected);
  assert_dtype(x, dtype);
  tg_dtype readable = dtype == TG_FLOAT16 || dtype == TG_BFLOAT16 ? TG_FLOAT32 : dtype;
  assert_close(tg_cast(x, readable), tg_cast(expected, readable), dtype == TG_FLOAT64 ? 1e-15 : 0);
}

static void check_collectives(tg_tensor* all) {
  tg_dtype dtype = tg_dtype_of(all);
  bool floats = dtype >= TG_FLOAT16;
  tg_tensor* own = row(all, rank);
  assert_matches(tg_group_all_gather(group, own), all);
  assert_matches(tg_group_broadcast(group, own, ranks - 1), row(all, ranks - 1));
  for (size_t i = 0; i < COUNT(reductions); i++) {
    tg_tensor* wide = floats || i == 1 ? tg_cast(all, TG_FLOAT64) : all;
    tg_tensor* expected = tg_cast(reduced_rows(wide, i), !floats && i == 1 ? TG_FLOAT32 : dtype);
    assert_matches(tg_group_all_reduce(group, own, reductions[i]), expected);
  }
}

TEST(the_group_is_what_the_launcher_started) {
  join();
  const char *size = getenv("OMPI_COMM_WORLD_SIZE"), *number = getenv("OMPI_COMM_WORLD_RANK");
  assert_int_equal(ranks, size ? atoi(size) : 1);
  assert_int_equal(rank, number ? atoi(number) : 0);
  assert_string_equal(tg_kind_of(group), "group");
  assert_in_step();
  assert_int_equal(tg_group_bytes_sent(tg_group_join(context, NULL)), tg_group_bytes_sent(group));
}

TEST(every_dtype_is_exchanged) {
  use_context("interpret=on");
  join();
  for (size_t i = 0; i < COUNT(all_dtypes); i++) check_collectives(rows_of(all_dtypes[i], 7));
  check_collectives(tg_cast(rows_of(TG_FLOAT32, 7), TG_FLOAT16));
  check_collectives(tg_cast(rows_of(TG_FLOAT32, 7), TG_BFLOAT16));
}

TEST(any_size_is_exchanged) {
  join();
  const int64_t sizes[] = {0, 1, 100003};
  for (size_t i = 0; i < COUNT(sizes); i++) check_collectives(rows_of(TG_FLOAT32, sizes[i]));
  tg_tensor* total = summed(number(rank + 1));
  assert_rank_zero(total);
  assert_dtype(total, TG_FLOAT32);
  assert_values(total, ranks * (ranks + 1) / 2.0);
  tg_tensor* turned = tg_transpose(MATRIX(2, 2, 1, 2, 3, 4), 0, 1);
  assert_values(tg_group_broadcast(group, turned, 0), 1, 3, 2, 4);
}

TEST(a_tensor_on_another_device_stays_there) {
  join();
  tg_tensor* x = tg_to(F32(rank, 1), tg_device_get(context, "CPU:1"));
  tg_tensor* total = summed(times(x, 2));
  assert_string_equal(tg_device_name(tg_device_of(total)), "CPU:1");
  assert_values(total, ranks * (ranks - 1), 2 * ranks);
}

TEST(nan_wins_and_halves_do_not_overflow_on_the_way) {
  join();
  tg_tensor* x = F32(rank == 0 ? NAN : 1, rank == ranks - 1 ? NAN : 1);
  for (size_t i = 0; i < COUNT(reductions); i++) {
    assert_values(tg_group_all_reduce(group, x, reductions[i]), NAN, NAN);
  }
  tg_tensor* large = tg_cast(F32(60000), TG_FLOAT16);
  assert_matches(tg_group_all_reduce(group, large, "reduction=mean"), large);
}

// Each rank weighs the result by its own row. `whole` is the result as one process computes it.
static void check_gradients(tg_tensor* y, tg_tensor* own, tg_tensor* whole, tg_tensor* all) {
  int64_t count = (int64_t)numel_of(y);
  tg_tensor* weights = rows_of(TG_FLOAT32, count);
  y = tg_reshape(y, &count, 1);
  whole = tg_reshape(whole, &count, 1);
  tg_tensor* first = gradient(tg_mul(tg_mul(y, y), row(weights, rank)), own);
  tg_tensor* expected = gradient(tg_mul(tg_mul(whole, whole), weights), all);
  assert_close(first, row(expected, rank), 1e-5);
  assert_close(gradient(tg_mul(first, first), own),
               row(gradient(tg_mul(expected, expected), all), rank), 1e-4);
}

TEST(gradients_are_those_of_the_sum_over_all_ranks) {
  use_context("interpret=on");
  join();
  // The last column is a tie for the maximum and the minimum.
  tg_tensor* data = tg_cat(TENSORS(rows_of(TG_FLOAT32, 4), filled(SHAPE(ranks, 1), 0.5)), 1);
  tg_tensor* all = marked(tensor_like(data, values_of(data)));
  tg_tensor* own = marked(vector_of(TG_FLOAT32, values_of(row(data, rank)), 5));
  for (size_t i = 0; i < COUNT(reductions); i++) {
    check_gradients(tg_group_all_reduce(group, own, reductions[i]), own, reduced_rows(all, i), all);
  }
  check_gradients(tg_group_all_gather(group, own), own, all, all);
  check_gradients(tg_group_broadcast(group, own, ranks - 1), own, row(all, ranks - 1), all);
}

TEST(ranks_may_realize_different_things) {
  join();
  tg_tensor* x = marked(F32(rank + 1));
  tg_tensor *first = summed(x), *twin = summed(x), *last = summed(times(x, 3));
  tg_tensor* slope = gradient(last, x);
  double total = ranks * (ranks + 1) / 2.0;
  if (rank == 0) {
    assert_values(slope, 3 * ranks);
    assert_values(last, 3 * total);
    assert_values(loaded_from(bytes_saved(plus(twin, 1), NULL), NULL), total + 1);
  }
  assert_values(first, total);
  assert_in_step();
}

// Only rank 0 uses all that it gets, and the ranks would compute the rest in different orders.
JIT_FUNCTION(use_unevenly) {
  tg_tensor* steady = summed(user);
  tg_tensor *a = summed(in[0]), *b = summed(times(in[0], 10));
  summed(rank == 0 ? in[0] : tg_add(in[0], in[0]));
  tg_tensor* numbers = tg_group_all_gather(group, tg_full(cpu, TG_INT32, SHAPE(1), rank));
  tg_tensor* unused = tg_mul(sum_all(numbers), integer(0));
  out[0] = rank == 0 ? tg_add(tg_add(a, b), tg_add(steady, sum_all(numbers))) : tg_add(b, unused);
  return NULL;
}

static void check_uneven_use(const char* options) {
  join();
  tg_tensor* held = F32(100);
  tg_jit* jit = jit_of(use_unevenly, held, options);
  double changed = 0;
  for (int i = 1; i <= 5; i++) {
    if (i == 4 && rank == ranks - 1) assert_ok(tg_assign(held, F32(1100)));
    if (i == 4) changed = 1000;
    double all = (11 * i + 100) * ranks + changed + ranks * (ranks - 1) / 2.0;
    assert_values(CALL(jit, F32(i)), rank == 0 ? all : 10 * i * ranks);
  }
  assert_in_step();
}

TEST(a_replay_drops_merges_hoists_and_reorders_none) {
  // One rank replays while another is still warming up.
  join();
  check_uneven_use(text("prune=1 warmup=%d", rank));
  assert_int_equal(function_calls, rank + 1);
  check_uneven_use("beam=1");
  use_context("fuse=off simplify=off");
  check_uneven_use(NULL);
  use_context("interpret=on");
  check_uneven_use(NULL);
}

JIT_FUNCTION(differentiate_inside) {
  TRY(tg_set_requires_grad(in[0], true));
  tg_tensor* greatest = tg_group_all_reduce(group, in[0], "reduction=max");
  tg_tensor* loss = tg_add(sum_all(greatest), sum_all(tg_group_all_gather(group, in[0])));
  return tg_gradient(loss, in, 1, out);
}

TEST(a_replay_has_the_gradients_collectives_at_any_size) {
  join();
  tg_jit* jit = jit_of(differentiate_inside, NULL, NULL);
  assert_ok(tg_jit_set_dynamic(jit, 0, 0, "n", 0, 9));
  for (int64_t n = 4; n >= 0; n--) {
    tg_tensor* slope = CALL(jit, filled(&n, 1, rank));
    assert_int_equal(numel_of(slope), n);
    if (n > 0) assert_all(slope, rank == ranks - 1 ? 2 * ranks : ranks);
  }
  assert_int_equal(function_calls, 2);
}

JIT_FUNCTION(gather_sums) {
  out[0] = tg_group_all_gather(group, tg_add(in[0], summed(in[0])));
  return NULL;
}

TEST(the_jit_that_one_rank_saves_runs_on_all) {
  join();
  tg_blob* own = bytes_saved(CAPTURED(gather_sums, NULL, NULL, F32(0)), NULL);
  size_t size = tg_blob_size(own);
  tg_tensor* file = tg_from_data(cpu, TG_UINT8, SHAPE((int64_t)size), tg_blob_data(own), size);
  tg_jit* jit = loaded_from(tg_blob_new(bytes_of(tg_group_broadcast(group, file, 0)), size), NULL);
  tg_tensor* all = rows_of(TG_FLOAT32, 1);
  assert_close(CALL(jit, row(all, rank)), tg_add(all, sum_all(all)), 1e-6);
}

// Version 1 of the format wrote it, for two ranks. Its output holds the sum, mean, maximum,
// minimum, broadcast and gathering of x, and then gradients through the last two.
TEST(a_jit_of_version_1_opens_with_every_exchange) {
  join();
  tg_jit* jit = tg_load(cpu, TG_TEST_SOURCES "/format/fixtures/v1/collectives.tg", NULL);
  tg_tensor *x = rank == 0 ? F32(1, 4) : F32(3, 2), *y = NULL;
  if (ranks != 2) {
    assert_error(tg_jit_call(jit, &x, 1, &y, 1), TG_ERR_JIT, "ranks");
    return;
  }
  y = CALL(jit, x);
  assert_values(part(y, 0, 14), 4, 6, 2, 3, 3, 4, 1, 2, 3, 2, 1, 4, 3, 2);
  assert_same(part(y, 14, 18), rank == 0 ? F32(2, 8, 0, 0) : F32(60, 40, 6, 4));
}

TEST(bad_arguments_are_refused) {
  join();
  tg_tensor* x = F32(1);
  assert_fails(tg_group_join(NULL, NULL), TG_ERR_ARGUMENT, "group_join");
  assert_fails(tg_group_join(context, "timeout=-1"), TG_ERR_ARGUMENT, "timeout");
  assert_fails(tg_group_join(context, "communicator=7"), TG_ERR_ARGUMENT, "leave");
  assert_int_equal(tg_group_rank(NULL), -1);
  assert_int_equal(tg_group_size((tg_group*)x), -1);
  assert_int_equal(tg_group_bytes_sent(NULL), -1);
  assert_fails(tg_group_all_reduce(group, x, "reduction=prod"), TG_ERR_ARGUMENT, "mean");
  assert_fails(tg_group_all_gather(group, NULL), TG_ERR_ARGUMENT, "group_all_gather");
  assert_fails(
      tg_group_all_gather(group, filled(SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1), 0)),
      TG_ERR_SHAPE, "16");
  assert_fails(tg_group_broadcast(group, x, ranks), TG_ERR_ARGUMENT, "root");
  assert_fails(summed(tg_input(cpu, TG_FLOAT32, SHAPE(2))), TG_ERR_UNSUPPORTED, "graph", "JIT");
  assert_fails(tg_save_bytes(group, NULL), TG_ERR_ARGUMENT, "a group can't be saved");
  assert_in_step();
  use_context(NULL);
  assert_fails(summed(F32(1)), TG_ERR_DEVICE, "another context");
}

TEST(a_group_that_was_left_is_refused) {
  // MPI goes on for as long as another context is in a group.
  join();
  use_context(NULL);
  join();
  assert_ok(tg_group_leave(group));
  assert_ok(tg_group_leave(group));
  assert_fails(summed(F32(1)), TG_ERR_IO, "has left");
  join();
  assert_in_step();
}

int main(void) { return run_all_tests(); }
