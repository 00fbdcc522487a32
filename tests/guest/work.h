// Work for the tests of this folder, which any thread or process may do.
#pragma once

#include <dirent.h>

#include "support/children.h"
#include "support/testing.h"

// Enough elements for a kernel to use the pool.
enum { pool_size = 1 << 18 };

// Whether a kernel that is different for each `length` gives the right sum.
static inline bool sums_rightly(tg_device* device, int64_t length) {
  tg_release(tg_scope_begin());
  tg_tensor* numbers = tg_contiguous(tg_arange(device, TG_INT64, 0, length, 1));
  double sum = -1;
  tg_item(tg_sum(numbers, ALL_AXES, false), &sum);
  tg_release(tg_scope_end());
  return 2 * sum == (double)(length * (length - 1));
}

// The threads of this process that have the name.
static inline int count_threads(const char* name) {
  int count = 0;
  DIR* threads = opendir("/proc/self/task");
  for (const struct dirent* entry; (entry = readdir(threads));) {
    char path[300], found[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", entry->d_name);
    FILE* file = *entry->d_name == '.' ? NULL : fopen(path, "re");
    if (!file) continue;
    count += fscanf(file, "%31s", found) == 1 && !strcmp(found, name);
    fclose(file);
  }
  closedir(threads);
  return count;
}
