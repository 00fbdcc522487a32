// Reading and writing safetensors. tests/interop compares with the Python package.
#include <time.h>

#include "support/bounds.h"
#include "support/folders.h"
#include "support/testing.h"

#define TENSOR(name, dtype, shape, range) \
  "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":[" shape "],\"data_offsets\":[" range "]}"
#define EMPTY(name) TENSOR(name, "U8", "0", "0,0")

typedef struct File {
  char* bytes;
  size_t size;
} File;

// Null `data` stands for zeros. Nothing lies past the end, so that a sanitizer sees an overrun.
static File file_of(const char* header, const void* data, size_t size) {
  const uint64_t length = strlen(header);
  File file = {scratch(8 + length + size, 1), 8 + length + size};
  memcpy(file.bytes, &length, 8);
  memcpy(file.bytes + 8, header, length);
  if (data) memcpy(file.bytes + 8 + length, data, size);
  return file;
}

static tg_dict* load_of(File file) { return tg_load_bytes(cpu, file.bytes, file.size, NULL); }
static tg_dict* load_header(const char* header, size_t size) {
  return load_of(file_of(header, NULL, size));
}

static const char* new_path(void) { return text("%s/weights.safetensors", new_folder()); }

static tg_dict* round_trip(tg_dict* dict) {
  const char* path = new_path();
  assert_ok(tg_save(dict, path, NULL));
  return tg_load(cpu, path, NULL);
}

TEST(rank_zero_and_empty_tensors_load_intact) {
  const float value = 2.5F;
  tg_dict* dict = load_of(file_of(
      "{" TENSOR("s", "F32", "", "0,4") "," TENSOR("e", "F32", "0,3", "4,4") "}", &value, 4));
  for (int pass = 0; pass < 2; pass++, dict = round_trip(dict)) {
    assert_rank_zero(tg_dict_get(dict, "s"));
    assert_values(tg_dict_get(dict, "s"), 2.5);
    assert_shape(tg_dict_get(dict, "e"), 0, 3);
  }
}

TEST(misaligned_data_loads_intact) {
  const float values[] = {1.5F, -2};
  char data[9] = {7};
  memcpy(data + 1, values, 8);
  for (int padding = 0; padding < 4; padding++) {
    File file =
        file_of(text("{" TENSOR("u", "U8", "1", "0,1") "," TENSOR("f", "F32", "2", "1,9") "}%*s",
                     padding, ""),
                data, sizeof data);
    tg_dict* dict = tg_load_borrowed(cpu, file.bytes, file.size, NULL, NULL, NULL);
    assert_values(tg_dict_get(dict, "u"), 7);
    assert_values(times(tg_dict_get(dict, "f"), 2), 3, -4);
    assert_int_equal((uintptr_t)pointer_of(tg_dict_get(dict, "f")) % 4, 0);
  }
}

TEST(what_the_format_allows_is_accepted) {
  static const struct {
    const char* header;
    int tensors;
  } cases[] = {
      {"{}", 0},
      {"{\"__metadata__\":null}   ", 0},
      {"{\"__metadata__\":{}," EMPTY("") "}", 1},
      {"{ \"__metadata__\" : {\"a\":\"}\\\"\\\\u0000\"} ,\n" EMPTY("a") "," EMPTY("A") "}", 2},
      {"{\"a\":{\"DTYPE\":[{}],\"data_offsets\":[0,0],\"shape\":[0],\"dtype\":\"U8\"}}", 1},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    begin_case("%s", cases[i].header);
    tg_dict* dict = load_header(cases[i].header, 0);
    assert_good(dict);
    assert_int_equal(tg_dict_size(dict), cases[i].tensors);
  }
  end_case();
  assert_string_equal(tg_dict_name(load_header("{" EMPTY("\\ud83d\\ude00") "}", 0), 0), "😀");
  assert_values(
      tg_dict_get(load_of(file_of("{" TENSOR("b", "BOOL", "2", "0,2") "}", "\0\5", 2)), "b"), 0, 1);
}

TEST(what_the_format_forbids_is_refused_with_its_cause) {
  static const struct {
    const char* header;
    size_t data;
    const char* cause;
  } cases[] = {
      {"{" TENSOR("w", "F32", "4", "0,8") "}", 8, "\"w\" is float32 (4), which takes 16"},
      {"{" TENSOR("w", "U8", "4", "1,5") "}", 5, "\"w\" follows a hole"},
      {"{" TENSOR("v", "U8", "4", "0,4") "," TENSOR("w", "U8", "4", "2,6") "}", 6, "overlaps"},
      {"{" TENSOR("w", "U8", "4", "0,4") "}", 5, "trailing"},
      {"{" TENSOR("w", "U8", "4", "0,4") "}", 3, "cut short"},
      {"{" EMPTY("w") "," EMPTY("x") "," EMPTY("\\u0077") "}", 0, "\"w\" stands twice"},
      {"{" TENSOR("w", "U8", "0", "4,0") "}", 0, "order"},
      {"{" TENSOR("w", "U8", "0", "0") "}", 0, "data_offsets"},
      {"{" TENSOR("w", "U8", "-1", "0,0") "}", 0, "whole numbers"},
      {"{" TENSOR("w", "U8", "1.5", "0,1") "}", 1, "whole numbers"},
      {"{" TENSOR("w", "U8", "0,9007199254740993", "0,0") "}", 0, "whole numbers"},
      {"{" TENSOR("w", "U8", "4294967296,4294967296", "0,0") "}", 0, "2^48"},
      {"{" TENSOR("w", "U8", "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1", "0,1") "}", 1, "17 axes"},
      {"{\"w\":{\"Dtype\":\"U8\",\"shape\":[0],\"data_offsets\":[0,0]}}", 0, "no \"dtype\""},
      {"{" TENSOR("w", "U8\",\"dtype\":\"I8", "0", "0,0") "}", 0, "two \"dtype\""},
      {"{\"w\\u001b\":[]}", 0, "\"w\\x1b\" must be described"},
      {"{" EMPTY("a\\u0000b") "}", 0, "zero character"},
      {"{" EMPTY("a\\uZZZZb") "}", 0, "not valid JSON"},
      {"{" EMPTY("a\\ud83d") "}", 0, "not valid JSON"},
      {"{" EMPTY("a\tb") "}", 0, "not valid JSON"},
      {"{" EMPTY("\xc0\xaf") "}", 0, "UTF-8"},
      {"{} x", 0, "not valid JSON"},
      {"{}{}", 0, "not valid JSON"},
      {"{" EMPTY("a") ",}", 0, "not valid JSON"},
      {"{\"a\":{\"b\":1,", 0, "ends too soon"},
      {"{\"__metadata__\":{\"epoch\":3}}", 0, "\"epoch\" must be text"},
      {"{\"__metadata__\":{},\"__metadata__\":{}}", 0, "twice"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    begin_case("%s", cases[i].header);
    assert_fails(load_header(cases[i].header, cases[i].data), TG_ERR_FORMAT, cases[i].cause);
  }
  end_case();
}

TEST(every_truncation_is_refused) {
  File file = file_of("{" TENSOR("w", "I16", "2", "0,4") "}", NULL, 4);
  assert_good(load_of(file));
  while (file.size-- > 0) assert_fails(load_of(file), TG_ERR_FORMAT);
}

TEST(a_header_past_a_limit_is_refused_before_it_is_parsed) {
  File file = file_of("{}", NULL, 0);
  memcpy(file.bytes, &(uint64_t){100000001}, 8);
  assert_fails(load_of(file), TG_ERR_FORMAT, "100000000");

  enum { size = 4 << 20 };
  char* filling = scratch(size + 1, 1);
  memset(filling, '[', size);
  assert_fails(load_header(text("{\"a\":%s}", filling), 0), TG_ERR_FORMAT, "nested");
  for (size_t i = 0; i < size; i++) filling[i] = "0,"[i % 2];
  assert_fails(load_header(text("{\"a\":[%s0]}", filling), 0), TG_ERR_FORMAT, "values");
}

static void* header_bytes(int64_t n) {
  File file = file_of("{}", NULL, 0);
  memcpy(file.bytes, &n, 8);
  return load_of(file);
}

static const char* repeated(const char* part, int64_t count) {
  const size_t size = strlen(part);
  char* all = scratch(size * count + 1, 1);
  for (size_t i = 0; i < size * count; i++) all[i] = part[i % size];
  return all;
}

// The entry is two levels deep, and has eight values with this one.
static void* with_unknown_field(const char* value) {
  return load_header(text("{" TENSOR("w", "U8\",\"x\":%s,\"y\":\"", "0", "0,0") "}", value), 0);
}

static void* depth(int64_t n) {
  return with_unknown_field(text("%s%s", repeated("[", n - 2), repeated("]", n - 2)));
}

static void* entry_values(int64_t n) {
  return with_unknown_field(text("[%s0]", repeated("0,", n - 9)));
}

static void* metadata_values(int64_t n) {
  return load_header(text("{\"__metadata__\":{%s\"\":\"\"}}", repeated("\"\":\"\",", n - 1)), 0);
}

static void* size(int64_t n) {
  return load_header(text("{" TENSOR("w", "U8", "%lld", "0,0") "}", (long long)n), 0);
}

static void* offset(int64_t n) {
  return load_header(text("{" TENSOR("w", "U8", "0", "%lld,%lld") "}", (long long)n, (long long)n),
                     0);
}

TEST(each_limit_is_where_the_manual_says) {
  assert_bounds(TG_ERR_FORMAT,
                CLAIMS_AT_MOST(header_bytes, 100000000, "limit of 100000000", "cut short"),
                AT_MOST(depth, 128, "128 deep"), AT_MOST(entry_values, 262144, "262144 values"),
                AT_MOST(metadata_values, 262144, "262144 values"),
                CLAIMS_AT_MOST(size, POWER(53) - 1, "2^53", "2^48"),
                CLAIMS_AT_MOST(offset, POWER(53) - 1, "2^53", "hole"));
}

TEST(metadata_that_would_not_load_is_not_saved) {
  const char* path = new_path();
  tg_dict *tensors = DICT({"w", F32(1)}), *metadata = tg_dict_new();
  tg_blob* note = tg_blob_new("", 0);
  for (int i = 0; i < 262144; i++) assert_ok(tg_dict_set(metadata, text("%d", i), note));
  assert_ok(tg_save_safetensors(tensors, metadata, path));
  assert_ok(tg_dict_set(metadata, "more", note));
  assert_error(tg_save_safetensors(tensors, metadata, path), TG_ERR_UNSUPPORTED, "metadata",
               "262144");
  assert_values(tg_dict_get(tg_load(cpu, path, NULL), "w"), 1);
}

TEST(a_dtype_that_libtg_lacks_is_refused_by_name_but_listed) {
  File file = file_of("{" TENSOR("fc.w", "F8_E4M3", "2", "0,2") "}", NULL, 2);
  assert_fails(load_of(file), TG_ERR_UNSUPPORTED, "\"fc.w\"", "F8_E4M3");
  assert_contains(tg_blob_data(tg_inspect_bytes(file.bytes, file.size, NULL)), "F8_E4M3");
}

TEST(half_types_load) {
  const char* header = "{" TENSOR("a", "F16", "1", "0,2") "," TENSOR("b", "BF16", "1", "2,4") "}";
  tg_dict* loaded = load_of(file_of(header, (const uint16_t[]){0x3e00, 0x3e00}, 4));
  assert_true(item(tg_dict_get(loaded, "a")) == 1.5);
  assert_true(item(tg_dict_get(loaded, "b")) == 0.125);
}

TEST(metadata_is_written_as_text) {
  const char* path = text("%s/model", new_folder());
  tg_dict* tensors = DICT({"w", F32(1)});
  assert_ok(tg_save_safetensors(tensors, DICT({"note", tg_blob_new("a \"b\"", 5)}), path));
  assert_contains(tg_blob_data(tg_inspect(path, NULL)), "a \\\"b\\\"");
  assert_values(tg_dict_get(tg_load(cpu, path, NULL), "w"), 1);
  assert_error(tg_save_safetensors(tensors, DICT({"note", tg_blob_new("a\0b", 3)}), path),
               TG_ERR_ARGUMENT, "\"note\"");
  assert_error(tg_save_safetensors(tensors, tensors, path), TG_ERR_ARGUMENT, "blob");
}

TEST(every_dtype_returns_in_order_and_mapped) {
  tg_dict* dict = tg_dict_new();
  for (size_t i = 0; i < COUNT(all_dtypes); i++) {
    assert_ok(tg_dict_set(dict, dtype_name(all_dtypes[i]), noise(all_dtypes[i], SHAPE(3, 1))));
  }
  const int64_t before = counter("live_bytes");
  tg_dict* loaded = round_trip(dict);
  assert_counter("live_bytes", before);
  for (size_t i = 0; i < COUNT(all_dtypes); i++) {
    const char* name = tg_dict_name(dict, i);
    assert_string_equal(tg_dict_name(loaded, i), name);
    assert_same(tg_dict_get(loaded, name), tg_dict_get(dict, name));
  }
}

TEST(views_lazy_tensors_and_numbers_are_written_as_their_values) {
  tg_tensor* x = MATRIX(2, 2, 1, 2, 3, 4);
  tg_tensor* sized = tg_full_sym(cpu, TG_INT32, TENSORS(tg_variable(cpu, "n", 1, 9, 2)), 6);
  tg_dict* loaded = round_trip(DICT({"t", tg_transpose(x, 0, 1)}, {"row \"1\"\n", part(x, 1, 2)},
                                    {"é", plus(x, 1)}, {"weak", number(0.5)}, {"sized", sized}));
  assert_values(tg_dict_get(loaded, "t"), 1, 3, 2, 4);
  assert_values(tg_dict_get(loaded, "row \"1\"\n"), 3, 4);
  assert_values(tg_dict_get(loaded, "é"), 2, 3, 4, 5);
  assert_same(tg_dict_get(loaded, "weak"), tg_full(cpu, TG_FLOAT32, NO_AXES, 0.5));
  assert_same(tg_dict_get(loaded, "sized"), I32(6, 6));
}

TEST(loaded_weights_can_be_assigned_and_saved_over_their_own_file) {
  const char* path = new_path();
  assert_ok(tg_save(DICT({"w", F32(1, 2)}), path, NULL));
  tg_dict *changed = tg_load(cpu, path, NULL), *kept = tg_load(cpu, path, NULL);
  tg_tensor* w = tg_dict_get(changed, "w");
  assert_ok(tg_assign(w, times(w, 3)));
  assert_values(w, 3, 6);
  assert_values(tg_dict_get(tg_load(cpu, path, NULL), "w"), 1, 2);
  assert_ok(tg_save(changed, path, NULL));
  assert_values(tg_dict_get(tg_load(cpu, path, NULL), "w"), 3, 6);
  assert_values(tg_dict_get(kept, "w"), 1, 2);
}

TEST(a_refused_save_leaves_the_old_file) {
  const char* path = new_path();
  assert_ok(tg_save(DICT({"w", F32(1)}), path, NULL));
  assert_error(tg_save(DICT({"__metadata__", F32(2)}), path, NULL), TG_ERR_ARGUMENT,
               "__metadata__");
  assert_error(tg_save(DICT({"\xff", F32(2)}), path, NULL), TG_ERR_ARGUMENT, "\\xff", "UTF-8");
  assert_error(tg_save(DICT({"w", tg_input(cpu, TG_FLOAT32, SHAPE(1))}), path, NULL),
               TG_ERR_ARGUMENT);
  assert_values(tg_dict_get(tg_load(cpu, path, NULL), "w"), 1);
}

// The least processor time of a few tries, which other programs disturb least.
static double seconds_to_load(int tensors) {
  enum { longest_entry = 100 };
  char *header = scratch(tensors, longest_entry), *end = header;
  for (int i = 0; i < tensors; i++) {
    end += sprintf(end, "%c" TENSOR("layer.%d", "F32", "1", "%d,%d"), i ? ',' : '{', i, 4 * i,
                   4 * i + 4);
  }
  *end = '}';
  const File file = file_of(header, NULL, 4 * (size_t)tensors);
  double least = INFINITY;
  for (int round = 0; round < 3; round++) {
    const clock_t start = clock();
    tg_dict* dict = load_of(file);
    least = fmin(least, (double)(clock() - start) / CLOCKS_PER_SEC);
    assert_int_equal(tg_dict_size(dict), tensors);
    tg_release(dict);
  }
  return least;
}

TEST(loading_takes_time_in_proportion_to_the_tensors) {
  const double few = seconds_to_load(10000), many = seconds_to_load(100000);
  print_message("10,000 tensors: %.1f ms; 100,000: %.1f ms\n", few * 1e3, many * 1e3);
  // Halfway, as a ratio, between linear and quadratic.
  assert_between(many / few, 0, 32);
}

int main(void) { return run_all_tests(); }
