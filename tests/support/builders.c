#include "support/builders.h"

#include "support/testing.h"

#define NUMERIC_DTYPES(X) \
  X(TG_INT8, int8_t)      \
  X(TG_INT16, int16_t)    \
  X(TG_INT32, int32_t)    \
  X(TG_INT64, int64_t)    \
  X(TG_UINT8, uint8_t)    \
  X(TG_UINT16, uint16_t)  \
  X(TG_UINT32, uint32_t)  \
  X(TG_UINT64, uint64_t)  \
  X(TG_FLOAT32, float)    \
  X(TG_FLOAT64, double)

const tg_dtype all_dtypes[11] = {TG_BOOL,   TG_INT8,   TG_INT16,  TG_INT32,   TG_INT64,  TG_UINT8,
                                 TG_UINT16, TG_UINT32, TG_UINT64, TG_FLOAT32, TG_FLOAT64};

static Random noise_stream;

const char* dtype_name(tg_dtype dtype) {
  static const char* const names[] = {"no dtype", "bool",     "int8",    "int16",  "int32",
                                      "int64",    "uint8",    "uint16",  "uint32", "uint64",
                                      "float16",  "bfloat16", "float32", "float64"};
  return names[dtype];
}

size_t dtype_size(tg_dtype dtype) {
#define SIZE(name, type) \
  if (dtype == name) return sizeof(type);
  NUMERIC_DTYPES(SIZE)
  return dtype == TG_BOOL ? 1 : 2;
}

bool is_float(tg_dtype dtype) { return dtype == TG_FLOAT32 || dtype == TG_FLOAT64; }
bool is_unsigned(tg_dtype dtype) { return dtype >= TG_UINT8 && dtype <= TG_UINT64; }

static void store(tg_dtype dtype, void* data, size_t i, double value) {
#define STORE(name, type) \
  if (dtype == name) ((type*)data)[i] = (type)value;
  NUMERIC_DTYPES(STORE)
  if (dtype == TG_BOOL) ((uint8_t*)data)[i] = value != 0;
}

static double load(tg_dtype dtype, const void* data, size_t i) {
#define LOAD(name, type) \
  if (dtype == name) return (double)((const type*)data)[i];
  NUMERIC_DTYPES(LOAD)
  return ((const uint8_t*)data)[i];
}

size_t element_count(const int64_t* shape, size_t ndim) {
  size_t count = 1;
  for (size_t axis = 0; axis < ndim; axis++) count *= (size_t)shape[axis];
  return count;
}

tg_dict* dict_of(const Entry* entries, size_t count) {
  tg_dict* dict = tg_dict_new();
  for (size_t i = 0; i < count; i++) {
    assert_ok(tg_dict_set(dict, entries[i].name, entries[i].handle));
  }
  return dict;
}

tg_tensor* tensor_of(tg_dtype dtype, const int64_t* shape, size_t ndim, const double* values,
                     size_t count) {
  void* data = scratch(count, dtype_size(dtype));
  for (size_t i = 0; i < count; i++) store(dtype, data, i, values[i]);
  tg_tensor* x = tg_from_data(cpu, dtype, shape, ndim, data, count * dtype_size(dtype));
  assert_good(x);
  return x;
}

tg_tensor* vector_of(tg_dtype dtype, const double* values, size_t count) {
  return tensor_of(dtype, SHAPE((int64_t)count), values, count);
}

tg_tensor* tensor_like(tg_tensor* x, const double* values) {
  int64_t shape[16] = {0};
  for (int axis = 0; axis < tg_ndim(x); axis++) shape[axis] = size_of(x, axis);
  return tensor_of(tg_dtype_of(x), shape, (size_t)tg_ndim(x), values, numel_of(x));
}

static tg_tensor* ramp(const int64_t* shape, size_t ndim, double first, double step) {
  size_t count = element_count(shape, ndim);
  double* values = scratch(count, sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = first + step * (double)i;
  return tensor_of(TG_FLOAT32, shape, ndim, values, count);
}

tg_tensor* filled(const int64_t* shape, size_t ndim, double value) {
  return ramp(shape, ndim, value, 0);
}

tg_tensor* counting(const int64_t* shape, size_t ndim) { return ramp(shape, ndim, 0, 1); }

tg_tensor* noise(tg_dtype dtype, const int64_t* shape, size_t ndim) {
  size_t count = element_count(shape, ndim);
  double* values = scratch(count, sizeof *values);
  for (size_t i = 0; i < count; i++) {
    values[i] = is_float(dtype) ? 2 * random_unit(&noise_stream) - 1
                                : (double)random_int(&noise_stream, is_unsigned(dtype) ? 0 : -8, 8);
  }
  return tensor_of(dtype, shape, ndim, values, count);
}

void restart_noise(uint64_t seed) { noise_stream.state = seed; }

tg_tensor* number(double value) { return tg_scalar(cpu, value); }
tg_tensor* integer(int64_t value) { return tg_scalar_int(cpu, value); }

tg_tensor* plus(tg_tensor* x, double value) { return tg_add(x, tg_scalar(tg_device_of(x), value)); }

tg_tensor* times(tg_tensor* x, double value) {
  return tg_mul(x, tg_scalar(tg_device_of(x), value));
}

tg_tensor* sum_all(tg_tensor* x) { return tg_sum(x, ALL_AXES, false); }
tg_tensor* part(tg_tensor* x, int64_t start, int64_t stop) {
  return tg_slice(x, 0, start, stop, 1);
}
tg_tensor* reversed(tg_tensor* x) { return tg_slice(x, 0, -1, INT64_MIN, -1); }

tg_tensor* marked(tg_tensor* x) {
  assert_ok(tg_set_requires_grad(x, true));
  return x;
}

tg_tensor* realized(tg_tensor* x) {
  assert_ok(tg_realize(&x, 1));
  return x;
}

tg_tensor* gradient(tg_tensor* y, tg_tensor* x) {
  tg_tensor* result = NULL;
  assert_ok(tg_gradient(sum_all(y), &x, 1, &result));
  return result;
}

int64_t size_of(tg_tensor* x, int axis) {
  assert_good(x);
  int64_t size = tg_dim(x, axis);
  if (size != -2) return size;
  tg_tensor* variable = tg_dim_sym(x, axis);
  size = (int64_t)item(variable);
  tg_release(variable);
  return size;
}

size_t numel_of(tg_tensor* x) {
  assert_good(x);
  size_t count = 1;
  for (int axis = 0; axis < tg_ndim(x); axis++) count *= (size_t)size_of(x, axis);
  return count;
}

const char* list_text(const int64_t* list, size_t count) {
  const char* result = "";
  for (size_t i = 0; i < count; i++) {
    result = text("%s%s%lld", result, i ? "," : "", (long long)list[i]);
  }
  return result;
}

const char* shape_text(tg_tensor* x) {
  assert_good(x);
  int64_t shape[16] = {0};
  for (int axis = 0; axis < tg_ndim(x); axis++) shape[axis] = size_of(x, axis);
  return text("(%s)", list_text(shape, (size_t)tg_ndim(x)));
}

void* bytes_of(tg_tensor* x) {
  size_t size = numel_of(x) * dtype_size(tg_dtype_of(x));
  void* data = scratch(size, 1);
  assert_ok(tg_read(x, data, size));
  return data;
}

double* widen(tg_dtype dtype, const void* data, size_t count) {
  double* values = scratch(count, sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = load(dtype, data, i);
  return values;
}

double* values_of(tg_tensor* x) { return widen(tg_dtype_of(x), bytes_of(x), numel_of(x)); }

double item(tg_tensor* x) {
  double value = NAN;
  assert_ok(tg_item(x, &value));
  return value;
}

void* pointer_of(tg_tensor* x) {
  void* pointer = NULL;
  assert_ok(tg_data_pointer(x, &pointer));
  return pointer;
}

void count_release(void* user) { ++*(int*)user; }
