// Reading tg_describe's JSON, and counting kernels.
#pragma once

#include <cjson/cJSON.h>

#include "support/fixture.h"

// These last until the scope ends.
const cJSON* json_in(tg_blob* blob);
const cJSON* describe(void* handle);

// These fail the test if the member is missing or of another type.
const cJSON* json_array(const cJSON* object, const char* key);
const char* json_text(const cJSON* object, const char* key);
int64_t json_int(const cJSON* object, const char* key);
// The first object in an array whose member `key` is this text, and how many there are.
const cJSON* json_find(const cJSON* array, const char* key, const char* value);
int json_count(const cJSON* array, const char* key, const char* value);

// The nodes of one operation under a tensor or in a graph.
int count_nodes(void* handle, const char* op);
// The kernels that realizing x would take.
int64_t kernels_for(tg_tensor* x);
const char* kernel_name(tg_schedule* schedule, size_t index);
