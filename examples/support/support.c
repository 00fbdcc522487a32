#define _POSIX_C_SOURCE 200809L

#include "support.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LARGEST_SIZE = 1 << 24 };

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("\n", stderr);
  va_end(arguments);
  exit(1);
}

void refuse(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("; see --help\n", stderr);
  va_end(arguments);
  exit(2);
}

void check(tg_error *error) {
  if (error) fail("%s", tg_error_message(error));
}

void *resize(void *items, size_t count, size_t item_size) {
  items = count < SIZE_MAX / item_size ? realloc(items, count * item_size + 1) : NULL;
  if (!items) fail("out of memory");
  return items;
}

const char *join(char path[PATH_SIZE], const char *folder, const char *name) {
  if (snprintf(path, PATH_SIZE, "%s/%s", folder, name) >= PATH_SIZE) {
    fail("the path of %s is too long", name);
  }
  return path;
}

bool exists(const char *folder, const char *name) {
  char path[PATH_SIZE];
  return access(join(path, folder, name), F_OK) == 0;
}

char *read_file(const char *path, size_t *size) {
  FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
  if (!file) fail("cannot open %s: %s", path, strerror(errno));
  char *bytes = NULL;
  size_t used = 0;
  for (size_t room = BUFSIZ; !feof(file); room *= 2) {
    bytes = resize(bytes, room + 1, 1);
    used += fread(bytes + used, 1, room - used, file);
    if (ferror(file)) fail("cannot read %s: %s", path, strerror(errno));
  }
  fclose(file);
  bytes = resize(bytes, used + 1, 1);
  bytes[used] = '\0';
  if (size) *size = used;
  return bytes;
}

char **split_lines(char *text, size_t *count) {
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0) text += strlen(byte_order_mark);
  size_t most = 1;
  for (const char *c = text; *c; ++c) most += *c == '\n' || *c == '\r';
  char **lines = resize(NULL, most, sizeof *lines);
  for (*count = 0; *text; ++*count) {
    lines[*count] = text;
    char *end = text + strcspn(text, "\r\n");
    text = end + (end[0] == '\r' && end[1] == '\n') + (end[0] != '\0');
    *end = '\0';
  }
  return lines;
}

cJSON *read_json(const char *folder, const char *name) {
  char path[PATH_SIZE];
  char *text = read_file(join(path, folder, name), NULL);
  cJSON *json = cJSON_Parse(text);
  free(text);
  if (!cJSON_IsObject(json)) fail("%s does not hold a JSON object", path);
  return json;
}

static const cJSON *member(const cJSON *object, const char *key,
                           cJSON_bool (*has_type)(const cJSON *), const char *type) {
  const cJSON *value = cJSON_GetObjectItemCaseSensitive(object, key);
  if (!value || cJSON_IsNull(value)) return NULL;
  if (!has_type(value)) fail("the model's setting \"%s\" must be %s", key, type);
  return value;
}

double json_number(const cJSON *object, const char *key, double otherwise) {
  const cJSON *value = member(object, key, cJSON_IsNumber, "a number");
  return value ? value->valuedouble : otherwise;
}

bool json_flag(const cJSON *object, const char *key, bool otherwise) {
  const cJSON *value = member(object, key, cJSON_IsBool, "true or false");
  return value ? cJSON_IsTrue(value) : otherwise;
}

const char *json_text(const cJSON *object, const char *key, const char *otherwise) {
  const cJSON *value = member(object, key, cJSON_IsString, "text");
  return value ? value->valuestring : otherwise;
}

int json_size(const cJSON *object, const char *key, int otherwise) {
  double size = json_number(object, key, otherwise);
  if (size < 1 || size > LARGEST_SIZE || size != floor(size)) {
    fail("the model's setting \"%s\" must be a whole number from 1 to %d", key, LARGEST_SIZE);
  }
  return (int)size;
}

double parse_number(const char *option, const char *text, double min, double max) {
  char *end = NULL;
  double value = strtod(text, &end);
  if (end == text || *end != '\0' || !(value >= min && value <= max)) {
    refuse("%s takes a number from %.10g to %.10g, not '%s'", option, min, max, text);
  }
  return value;
}

int parse_integer(const char *option, const char *text, int min, int max) {
  double value = parse_number(option, text, min, max);
  if (value != floor(value)) refuse("%s takes a whole number, not '%s'", option, text);
  return (int)value;
}

tg_dtype parse_weights(const char *name) {
  if (strcmp(name, "float32") == 0) return TG_FLOAT32;
  if (strcmp(name, "float16") == 0) return TG_FLOAT16;
  if (strcmp(name, "bfloat16") == 0) return TG_BFLOAT16;
  if (strcmp(name, "int8") == 0) return TG_INT8;
  refuse("--weights takes float32, float16, bfloat16 or int8, not '%s'", name);
}

tg_tensor *weight_named(tg_dict *weights, const char *format, ...) {
  char name[PATH_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(name, sizeof name, format, arguments);
  va_end(arguments);
  tg_tensor *weight = tg_dict_get(weights, name);
  return tg_dtype_of(weight) == TG_FLOAT32 ? weight : tg_cast(weight, TG_FLOAT32);
}

bool is_good(void *handle) { return strcmp(tg_kind_of(handle), "error") != 0; }

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
