#include "support/assertions.h"

#include "support/testing.h"

void fail_at(const char* file, int line, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vprint_error(format, arguments);
  va_end(arguments);
  print_error("\n");
  _fail(file, line);
}

bool agree(double actual, double expected, double error) {
  if (isnan(expected)) return isnan(actual);
  return actual == expected || (isfinite(expected) && fabs(actual - expected) <= error);
}

void check_ok(const char* file, int line, tg_error* error) {
  if (!error) return;
  fail_at(file, line, "unexpected error %d: %s", tg_error_code(error), tg_error_message(error));
}

static void check_refusal(const char* file, int line, tg_error* error, int code, va_list words) {
  if (!error) fail_at(file, line, "expected error %d, but there was none", code);
  const char* message = tg_error_message(error);
  if ((int)tg_error_code(error) != code) {
    fail_at(file, line, "expected error %d, not %d: %s", code, tg_error_code(error), message);
  }
  if (!*message) fail_at(file, line, "the error has no message");
  for (const char* word; (word = va_arg(words, const char*));) {
    check_contains(file, line, message, word);
  }
}

void check_error(const char* file, int line, tg_error* error, int code, ...) {
  va_list words;
  va_start(words, code);
  check_refusal(file, line, error, code, words);
  va_end(words);
}

void check_fails(const char* file, int line, void* handle, int code, ...) {
  if (!handle) fail_at(file, line, "got NULL instead of a handle that holds the error");
  va_list words;
  va_start(words, code);
  check_refusal(file, line, tg_check(handle), code, words);
  va_end(words);
}

// Reads first, so that an error in computing x is reported at the caller's line.
static const double* read_at(const char* file, int line, tg_tensor* x) {
  check_ok(file, line, tg_check(x));
  size_t size = numel_of(x) * dtype_size(tg_dtype_of(x));
  void* data = scratch(size, 1);
  check_ok(file, line, tg_read(x, data, size));
  return widen(tg_dtype_of(x), data, numel_of(x));
}

void check_array(const char* file, int line, tg_tensor* x, const double* expected, size_t count,
                 double tolerance) {
  const double* actual = read_at(file, line, x);
  if (numel_of(x) != count) {
    fail_at(file, line, "expected %zu elements, but the shape is %s", count, shape_text(x));
  }
  for (size_t i = 0; i < count; i++) {
    if (agree(actual[i], expected[i], tolerance * fmax(1, fabs(expected[i])))) continue;
    fail_at(file, line, "element %zu of %s is %.17g, not %.17g", i, shape_text(x), actual[i],
            expected[i]);
  }
}

void check_all(const char* file, int line, tg_tensor* x, double value) {
  check_ok(file, line, tg_check(x));
  size_t count = numel_of(x);
  if (count == 0) fail_at(file, line, "the tensor is empty");
  double* expected = scratch(count, sizeof *expected);
  for (size_t i = 0; i < count; i++) expected[i] = value;
  check_array(file, line, x, expected, count, 0);
}

static void check_shape_text(const char* file, int line, tg_tensor* x, const char* expected) {
  check_ok(file, line, tg_check(x));
  const char* actual = shape_text(x);
  if (strcmp(actual, expected)) fail_at(file, line, "the shape is %s, not %s", actual, expected);
}

void check_close(const char* file, int line, tg_tensor* x, tg_tensor* expected, double tolerance) {
  const double* values = read_at(file, line, expected);
  check_shape_text(file, line, x, shape_text(expected));
  check_dtype(file, line, x, tg_dtype_of(expected));
  check_array(file, line, x, values, numel_of(expected), tolerance);
}

void check_shape(const char* file, int line, tg_tensor* x, const int64_t* shape, size_t ndim) {
  check_shape_text(file, line, x, text("(%s)", list_text(shape, ndim)));
}

void check_dtype(const char* file, int line, tg_tensor* x, tg_dtype dtype) {
  check_ok(file, line, tg_check(x));
  if (tg_dtype_of(x) == dtype) return;
  fail_at(file, line, "the dtype is %s, not %s", dtype_name(tg_dtype_of(x)), dtype_name(dtype));
}

void check_between(const char* file, int line, const char* what, double value, double low,
                   double high) {
  if (value >= low && value <= high) return;
  if (low == high) fail_at(file, line, "%s is %.17g, not %.17g", what, value, low);
  fail_at(file, line, "%s is %.17g, not between %.17g and %.17g", what, value, low, high);
}

void check_contains(const char* file, int line, const char* string, const char* part) {
  if (string && strstr(string, part)) return;
  fail_at(file, line, "\"%s\" is not in \"%s\"", part, string ? string : "NULL");
}
