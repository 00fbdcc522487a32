// Short ways to make tensors on the fixture's `cpu`, and to read them back.
#pragma once

#include "support/fixture.h"

// Each list stands for two arguments: a pointer and a count.
#define LIST(type, ...) (type const[]){__VA_ARGS__}, COUNT(((type const[]){__VA_ARGS__}))
#define INTS(...) LIST(int64_t, __VA_ARGS__)
#define SHAPE(...) LIST(int64_t, __VA_ARGS__)
#define AXES(...) LIST(int64_t, __VA_ARGS__)
#define VALUES(...) LIST(double, __VA_ARGS__)
#define TENSORS(...) LIST(tg_tensor*, __VA_ARGS__)
#define NO_AXES (const int64_t[]){0}, 0
#define ALL_AXES NULL, 0

// Realized vectors and matrices with the given elements.
#define VECTOR(dtype, ...) vector_of(dtype, VALUES(__VA_ARGS__))
#define F32(...) VECTOR(TG_FLOAT32, __VA_ARGS__)
#define F64(...) VECTOR(TG_FLOAT64, __VA_ARGS__)
#define I32(...) VECTOR(TG_INT32, __VA_ARGS__)
#define BOOLS(...) VECTOR(TG_BOOL, __VA_ARGS__)
#define MATRIX(rows, columns, ...) tensor_of(TG_FLOAT32, SHAPE(rows, columns), VALUES(__VA_ARGS__))

// A dictionary from {"name", handle} entries.
typedef struct Entry {
  const char* name;
  void* handle;
} Entry;
#define DICT(...) dict_of(LIST(Entry, __VA_ARGS__))
tg_dict* dict_of(const Entry* entries, size_t count);

// All but the half types, which are made by a cast.
extern const tg_dtype all_dtypes[11];
const char* dtype_name(tg_dtype dtype);
size_t dtype_size(tg_dtype dtype);
bool is_float(tg_dtype dtype);
bool is_unsigned(tg_dtype dtype);
size_t element_count(const int64_t* shape, size_t ndim);

// These six are realized data, so the compiler knows nothing about their values.
tg_tensor* tensor_of(tg_dtype dtype, const int64_t* shape, size_t ndim, const double* values,
                     size_t count);
tg_tensor* vector_of(tg_dtype dtype, const double* values, size_t count);
// With the dtype and shape of x.
tg_tensor* tensor_like(tg_tensor* x, const double* values);
// float32, with every element `value`.
tg_tensor* filled(const int64_t* shape, size_t ndim, double value);
// float32: 0, 1, 2, ...
tg_tensor* counting(const int64_t* shape, size_t ndim);
// Floats in [-1, 1) or integers up to 8 in size, from a stream that restarts with each test.
tg_tensor* noise(tg_dtype dtype, const int64_t* shape, size_t ndim);
void restart_noise(uint64_t seed);

// These never fail the test, so callbacks and other threads may use them.
tg_tensor* number(double value);
tg_tensor* integer(int64_t value);
tg_tensor* plus(tg_tensor* x, double value);
tg_tensor* times(tg_tensor* x, double value);
tg_tensor* sum_all(tg_tensor* x);
// x[start:stop] and x[::-1] along the first axis.
tg_tensor* part(tg_tensor* x, int64_t start, int64_t stop);
tg_tensor* reversed(tg_tensor* x);

// Both return x.
tg_tensor* marked(tg_tensor* x);
tg_tensor* realized(tg_tensor* x);
// The gradient of the sum of y.
tg_tensor* gradient(tg_tensor* y, tg_tensor* x);

// An axis's size now, also where it is a variable.
int64_t size_of(tg_tensor* x, int axis);
size_t numel_of(tg_tensor* x);
// Results in scratch memory.
const char* shape_text(tg_tensor* x);
const char* list_text(const int64_t* list, size_t count);
void* bytes_of(tg_tensor* x);
double* values_of(tg_tensor* x);
double* widen(tg_dtype dtype, const void* data, size_t count);

double item(tg_tensor* x);
void* pointer_of(tg_tensor* x);

// A release callback that counts its calls in the int at `user`.
void count_release(void* user);
