// What every test runs in: a fresh context, its CPU and a scope. Afterwards nothing may be alive.
#pragma once

// cmocka.h needs these four first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>
#include <tg.h>

#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, position + 1)))
#define COUNT(array) (sizeof(array) / sizeof *(array))

// Defines a test and registers it, so that none can be left out of a list.
#define TEST(name)                                                                          \
  static void name(void** state);                                                           \
  __attribute__((constructor)) static void register_##name(void) { add_test(#name, name); } \
  static void name(UNUSED void** state)

// The same for a test of what only the CPU has, such as wrapped memory or stored machine code.
#define CPU_TEST(name)                                             \
  static void name(void** state);                                  \
  __attribute__((constructor)) static void register_##name(void) { \
    if (!strcmp(test_device(), "CPU")) add_test(#name, name);      \
  }                                                                \
  static void name(UNUSED void** state)

// The name of the device that `cpu` is: TG_TEST_DEVICE, or else CPU.
const char* test_device(void);
void add_test(const char* name, CMUnitTestFunction function);
// Runs the program's tests, or those whose names match the wildcard pattern in TG_TEST_FILTER.
int run_all_tests(void);

// The builders make their tensors here.
extern tg_context* context;
extern tg_device* cpu;

typedef struct Place {
  tg_context* context;
  tg_device* cpu;
} Place;

// Moves `context` and `cpu` to a new context with these options and no disk cache. It lasts until
// the test ends, and is checked for leaks like the first.
Place use_context(const char* options);
void use_place(Place place);

// A library scope that also ends what `scratch` and `defer` were given within it.
void begin_scope(void);
void end_scope(void);
// Runs the next statement in a scope. Leave it only by its end or by `continue`.
#define SCOPED for (int open_ = (begin_scope(), 1); open_; end_scope(), open_ = 0)
// An expression's tensor, with every other handle that it made already released. The tensor lasts
// until the scope ends, and must not be released by hand.
#define ALONE(expression) (begin_scope(), end_scope_keeping(expression))
tg_tensor* end_scope_keeping(tg_tensor* x);

// Zeroed memory that lasts until the scope ends.
void* scratch(size_t count, size_t size);
void defer(void (*cleanup)(void*), void* pointer);
// Formatted text in scratch memory.
const char* text(const char* format, ...) PRINTF_LIKE(1);

// The current context's counter.
int64_t counter(const char* name);
