#include "support/inspection.h"

#include "support/testing.h"

static void delete_json(void* json) { cJSON_Delete(json); }

const cJSON* describe(void* handle) { return json_in(tg_describe(handle, NULL)); }

const cJSON* json_in(tg_blob* blob) {
  assert_good(blob);
  cJSON* json = cJSON_ParseWithOpts(tg_blob_data(blob), NULL, true);
  if (!json) fail_msg("not JSON: %s", (const char*)tg_blob_data(blob));
  defer(delete_json, json);
  return json;
}

static const cJSON* member(const cJSON* object, const char* key, cJSON_bool (*is)(const cJSON*)) {
  const cJSON* found = cJSON_GetObjectItemCaseSensitive(object, key);
  if (!is(found)) fail_msg("the member \"%s\" is missing or has another type", key);
  return found;
}

const cJSON* json_array(const cJSON* object, const char* key) {
  return member(object, key, cJSON_IsArray);
}

const char* json_text(const cJSON* object, const char* key) {
  return member(object, key, cJSON_IsString)->valuestring;
}

int64_t json_int(const cJSON* object, const char* key) {
  return (int64_t)member(object, key, cJSON_IsNumber)->valuedouble;
}

const cJSON* json_find(const cJSON* array, const char* key, const char* value) {
  for (const cJSON* entry = array->child; entry; entry = entry->next) {
    if (!strcmp(json_text(entry, key), value)) return entry;
  }
  fail_msg("no entry's \"%s\" is \"%s\"", key, value);
  return NULL;
}

int json_count(const cJSON* array, const char* key, const char* value) {
  int count = 0;
  for (const cJSON* entry = array->child; entry; entry = entry->next) {
    count += !strcmp(json_text(entry, key), value);
  }
  return count;
}

int count_nodes(void* handle, const char* op) {
  return json_count(json_array(describe(handle), "nodes"), "op", op);
}

int64_t kernels_for(tg_tensor* x) {
  tg_schedule* schedule = tg_schedule_new(&x, 1);
  assert_good(schedule);
  int64_t count = tg_schedule_kernel_count(schedule);
  tg_release(schedule);
  return count;
}

const char* kernel_name(tg_schedule* schedule, size_t index) {
  tg_program* program = tg_schedule_kernel(schedule, index);
  assert_good(program);
  return tg_program_name(program);
}
