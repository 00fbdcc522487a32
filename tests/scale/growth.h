// Runs jobs on a small stack, and measures how their cost grows with their size.
#pragma once

#include "support/testing.h"

// It makes its own assertions, and may use the fixture's context.
typedef void Job(int64_t size, const void* user);

typedef struct Sizes {
  int64_t quick;
  int64_t full;
} Sizes;

bool is_full_run(void);

// Runs the job at the quick size, in a process whose stack is 256 KiB. With TG_TEST_FULL=1 it runs
// at the full size and at a tenth of it instead, prints a row of the table in docs/limits.md, and
// fails if time or memory grew much faster than the size.
void check_growth(const char* name, Job* job, const void* user, Sizes sizes);

// Leaves the rest of the job, such as its checks, out of the measurement.
void stop_measuring(void);
