// For tests that every rank of a group runs.
#pragma once

#include "support/shipping.h"
#include "support/testing.h"

static tg_group* group;
static int rank, ranks;

// With a time limit, so that an assertion that fails on one rank can't hang the others.
static inline void join_with(const char* options) {
  group = tg_group_join(context, options);
  assert_good(group);
  rank = tg_group_rank(group);
  ranks = tg_group_size(group);
}

static inline void join(void) { join_with("timeout=120"); }

static inline tg_tensor* summed(tg_tensor* x) { return tg_group_all_reduce(group, x, NULL); }

// Also a barrier.
static inline void assert_in_step(void) { assert_values(summed(F32(1)), ranks); }
