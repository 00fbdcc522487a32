#include "support/bounds.h"

#include <time.h>

#include "support/assertions.h"
#include "support/cases.h"

// Of processor time, with that of making the input.
#if defined(TG_SANITIZED) || !defined(__OPTIMIZE__)
static const double most_seconds = 30;
#else
static const double most_seconds = 2;
#endif

static void check_bound(int code, const Bound* bound) {
  begin_case("%s of %lld", bound->name, (long long)bound->last_allowed);
  void* allowed = bound->attempt(bound->last_allowed);
  if (bound->lack) {
    assert_fails(allowed, code, bound->lack);
  } else {
    assert_good(allowed);
  }
  const int64_t past = bound->last_allowed + (bound->is_lower ? -1 : 1);
  begin_case("%s of %lld", bound->name, (long long)past);
  const clock_t start = clock();
  assert_fails(bound->attempt(past), code, bound->cause);
  assert_between((double)(clock() - start) / CLOCKS_PER_SEC, 0, most_seconds);
  end_case();
}

void check_bounds(int code, const Bound* bounds, size_t count) {
  for (size_t i = 0; i < count; i++) SCOPED check_bound(code, &bounds[i]);
}
