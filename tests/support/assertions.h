// Assertions about errors and tensors. They jump out of the test, so callbacks and other threads
// must not use them.
#pragma once

#include "support/builders.h"

#define HERE __FILE__, __LINE__

// A call returned no error; a handle holds none.
#define assert_ok(error) check_ok(HERE, error)
#define assert_good(handle) check_ok(HERE, tg_check(handle))
// A call returned, or a handle holds, an error with a code and with any further words in its
// message.
#define assert_error(error, ...) check_error(HERE, error, __VA_ARGS__, (const char*)NULL)
#define assert_fails(handle, ...) check_fails(HERE, handle, __VA_ARGS__, (const char*)NULL)

// The elements in row-major order. NaN equals NaN. A tolerance is relative to the expected value,
// or to 1 if that is larger.
#define assert_array(x, ...) check_array(HERE, x, __VA_ARGS__)
#define assert_values(x, ...) check_array(HERE, x, VALUES(__VA_ARGS__), 0)
#define assert_near(x, ...) check_array(HERE, x, VALUES(__VA_ARGS__), 1e-6)
#define assert_all(x, value) check_all(HERE, x, value)
// The same shape, dtype and elements.
#define assert_same(x, expected) check_close(HERE, x, expected, 0)
#define assert_close(x, expected, tolerance) check_close(HERE, x, expected, tolerance)

#define assert_shape(x, ...) check_shape(HERE, x, SHAPE(__VA_ARGS__))
#define assert_rank_zero(x) check_shape(HERE, x, NO_AXES)
#define assert_dtype(x, dtype) check_dtype(HERE, x, dtype)
#define assert_counter(name, value) check_between(HERE, name, (double)counter(name), value, value)
#define assert_between(value, low, high) check_between(HERE, #value, (double)(value), low, high)
#define assert_contains(string, part) check_contains(HERE, string, part)

void fail_at(const char* file, int line, const char* format, ...) PRINTF_LIKE(3);
// Whether two numbers differ by at most `error`, or are the same infinity, or are both NaN.
bool agree(double actual, double expected, double error);

void check_ok(const char* file, int line, tg_error* error);
void check_error(const char* file, int line, tg_error* error, int code, ...);
void check_fails(const char* file, int line, void* handle, int code, ...);
void check_array(const char* file, int line, tg_tensor* x, const double* expected, size_t count,
                 double tolerance);
void check_all(const char* file, int line, tg_tensor* x, double value);
void check_close(const char* file, int line, tg_tensor* x, tg_tensor* expected, double tolerance);
void check_shape(const char* file, int line, tg_tensor* x, const int64_t* shape, size_t ndim);
void check_dtype(const char* file, int line, tg_tensor* x, tg_dtype dtype);
void check_between(const char* file, int line, const char* what, double value, double low,
                   double high);
void check_contains(const char* file, int line, const char* string, const char* part);
