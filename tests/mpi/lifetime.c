// Who begins and ends MPI. That happens once in a process, so check_mpi.py runs each test by
// itself, on two ranks.
#include <mpi.h>
#include <pthread.h>
#include <signal.h>

#include "support/ranks.h"

static bool is_finalised(void) {
  int answer = 0;
  MPI_Finalized(&answer);
  return answer;
}

static void* sum_on_this_thread(void* x) { return summed(x); }

TEST(a_host_keeps_its_own_mpi) {
  MPI_Init(NULL, NULL);
  // Whatever libtg sent on the host's communicator would land here.
  int received = 0;
  MPI_Request request;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  join();
  assert_int_equal(ranks, 2);
  assert_in_step();
  pthread_t thread;
  void* result = NULL;
  pthread_create(&thread, NULL, sum_on_this_thread, F32(1));
  pthread_join(thread, &result);
  defer(tg_release, result);
  assert_fails(result, TG_ERR_IO, "MPI_THREAD_SERIALIZED");
  assert_ok(tg_group_leave(group));
  assert_false(is_finalised());
  MPI_Send(&(int){42}, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  assert_int_equal(received, 42);

  MPI_Comm turned;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &turned);
  int before = rank;
  assert_fails(tg_group_join(context, "communicator=12345"), TG_ERR_ARGUMENT, "12345");
  join_with(text("communicator=%d", MPI_Comm_c2f(turned)));
  MPI_Comm_free(&turned);
  assert_int_equal(rank, 1 - before);
  assert_values(tg_group_all_gather(group, F32(before)), 1, 0);

  if (rank == 0) assert_fails(summed(F32(1)), TG_ERR_IO, "rank 1 has left");
  MPI_Finalize();
  if (rank == 1) assert_fails(summed(F32(1)), TG_ERR_IO, "finalised");
  assert_ok(tg_group_leave(group));
  assert_fails(tg_group_join(context, NULL), TG_ERR_IO, "finalised");
}

TEST(joining_after_the_host_has_finalised_is_an_error) {
  MPI_Init(NULL, NULL);
  MPI_Finalize();
  assert_fails(tg_group_join(context, NULL), TG_ERR_IO, "finalised");
}

TEST(joining_has_the_time_limit_too) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) assert_fails(tg_group_join(context, "timeout=0.1"), TG_ERR_IO, "time limit");
  MPI_Finalize();
}

TEST(leaving_finalises_what_libtg_initialised) {
  signal(SIGABRT, SIG_DFL);
  join();
  assert_ptr_equal(signal(SIGABRT, SIG_DFL), SIG_DFL);
  assert_in_step();
  assert_false(is_finalised());
  assert_ok(tg_group_leave(group));
  assert_true(is_finalised());
  assert_fails(tg_group_join(context, NULL), TG_ERR_IO, "finalised");
}

TEST(a_rank_that_exits_early_is_an_error_for_the_others) {
  join_with(NULL);
  tg_retain(group);  // so that it is the exit that ends it, and not the end of the test
  if (rank == 0) assert_fails(summed(F32(1)), TG_ERR_IO, "rank 1 has left");
}

// check_mpi.py expects the status.
TEST(a_rank_that_exits_with_a_failure_ends_the_job) {
  join_with(NULL);
  if (rank == 1) exit(7);
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(ranks_share_the_machines_cpus) { assert_counter("threads", atoi(getenv("TG_TEST_THREADS"))); }

// With an argument, it prints the threads that a context has by default.
int main(int argc, UNUSED char** argv) {
  if (argc == 1) return run_all_tests();
  printf("%d\n", (int)tg_counter(tg_context_new(NULL), "threads"));
  return 0;
}
