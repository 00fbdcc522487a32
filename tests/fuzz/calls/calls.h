// Any bytes, as a sequence of calls of the C API. Most of the calls are valid, and the rest have a
// NULL, an error, a handle of another kind or context, or an odd number among their arguments.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// So many bytes choose one step, which is a call or a few that belong together.
// Its low bits choose what is called, and the others the arguments.
enum { step_bytes = 8, step_kind_mask = 0xffff };

typedef struct Tally {
  int64_t calls;
  int64_t refused;
  int64_t compared;  // tensors whose values the reference interpreter confirmed
} Tally;

// Makes the calls and adds them to the tally. Returns whether libtg kept its promises: no
// TG_ERR_INTERNAL, a message in each error, no bad handle accepted, the reference's values, and
// nothing alive at the end. If not, it prints the calls and the fault. With TG_TEST_TRACE set it
// prints each call as it is made, which explains a crash.
int run_calls(const uint8_t* data, size_t size, Tally* tally);

#ifdef __cplusplus
}
#endif
