// CMocka for tests written in C++. Include it last: some of its macros have common names.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

extern "C" {
#include <cmocka.h>
}

// CMocka's fail() would hide tg::fail and the streams' fail. Its fail_msg expands to fail(), so
// that is defined anew.
#undef fail
#undef fail_msg
#define fail_msg(...)          \
  do {                         \
    print_error("ERROR: ");    \
    print_error(__VA_ARGS__);  \
    print_error("\n");         \
    _fail(__FILE__, __LINE__); \
  } while (0)
