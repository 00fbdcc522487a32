// The named tensors of models, and loading values into them.
#include "support/testing.h"

static void assert_names(tg_dict* dict, const char* const* names, size_t count) {
  assert_int_equal(tg_dict_size(dict), count);
  for (size_t i = 0; i < count; i++) assert_string_equal(tg_dict_name(dict, i), names[i]);
}
#define NAMES(...) LIST(const char*, __VA_ARGS__)

TEST(a_state_dict_has_the_live_tensors_under_dotted_names) {
  tg_tensor *tied = F32(1), *buffer = F32(2);
  tg_dict* inner = DICT({"layer", tg_linear_layer(cpu, 2, 3, NULL)}, {"tied", tied});
  tg_dict* model = DICT({"a", inner}, {"buffer", buffer}, {"again", tied}, {"none", tg_dict_new()},
                        {"sgd", tg_sgd(&tied, 1, 0.5, NULL)});
  tg_dict* named = tg_state_dict(model);
  assert_names(named, NAMES("a.layer.weight", "a.layer.bias", "a.tied", "buffer", "again",
                            "sgd.learning_rate"));
  assert_names(tg_parameters(model), NAMES("a.layer.weight", "a.layer.bias", "a.tied"));
  assert_ok(tg_assign(tg_dict_get(named, "buffer"), F32(7)));
  assert_values(buffer, 7);
}

TEST(loading_converts_to_the_models_dtype_and_device) {
  tg_tensor *weight = marked(F32(1, 2)), *doubled = times(weight, 2);
  tg_tensor* saved = tg_to(F64(5, 6), tg_device_get(context, "CPU:1"));
  assert_ok(tg_load_state_dict(DICT({"w", weight}), DICT({"extra", cpu}, {"w", saved}), NULL));
  assert_same(weight, F32(5, 6));
  assert_true(tg_requires_grad(weight));
  assert_values(doubled, 2, 4);
}

TEST(loading_reads_every_entry_before_it_writes_any) {
  tg_tensor *a = F32(1), *b = F32(2);
  assert_ok(tg_load_state_dict(DICT({"a", a}, {"b", b}), DICT({"a", b}, {"b", a}), NULL));
  assert_values(a, 2);
  assert_values(b, 1);
}

TEST(a_load_that_fails_changes_nothing) {
  tg_tensor *a = F32(1), *b = F32(2);
  tg_dict *model = DICT({"a", a}, {"b", b}), *named = DICT({"a", F32(8)});
  assert_error(tg_load_state_dict(model, named, NULL), TG_ERR_ARGUMENT, "\"b\"");
  assert_ok(tg_dict_set(named, "b", F32(1, 2)));
  assert_error(tg_load_state_dict(model, named, NULL), TG_ERR_SHAPE, "\"b\"", "(1)", "(2)");
  assert_ok(tg_dict_set(named, "b", tg_gather(F32(1), 0, I32(5))));
  assert_error(tg_load_state_dict(model, named, NULL), TG_ERR_ARGUMENT, "index");
  assert_values(a, 1);
  assert_values(b, 2);
  assert_ok(tg_load_state_dict(model, DICT({"b", F32(9)}), "strict=off"));
  assert_values(a, 1);
  assert_values(b, 9);
}

TEST(an_optimizer_continues_from_a_loaded_state) {
  tg_tensor *a = F32(1), *b = F32(0);
  tg_optimizer *first = tg_adam(&a, 1, 0.25, NULL), *second = tg_adam(&b, 1, 7, NULL);
  assert_ok(tg_set_grad(a, F32(3)));
  assert_ok(tg_optimizer_step(first));
  tg_dict* saved = tg_state_dict(DICT({"w", a}, {"adam", first}));
  assert_ok(tg_load_state_dict(DICT({"w", b}, {"adam", second}), saved, NULL));
  assert_ok(tg_set_grad(a, F32(-1)));
  assert_ok(tg_set_grad(b, F32(-1)));
  assert_ok(tg_optimizer_step(first));
  assert_ok(tg_optimizer_step(second));
  assert_same(b, a);
}

TEST(a_deep_model_is_named_and_one_with_endless_paths_is_refused) {
  enum { depth = 1000 };
  tg_dict *deep = DICT({"x", F32(1)}), *shared = tg_dict_new();
  for (int i = 0; i < depth; i++) deep = DICT({"d", deep});
  assert_int_equal(strlen(tg_dict_name(tg_state_dict(deep), 0)), 2 * depth + 1);
  for (int i = 0; i < 64; i++) shared = DICT({"left", shared}, {"right", shared});
  assert_fails(tg_parameters(shared), TG_ERR_ARGUMENT, "entries");
}

TEST(a_dict_gives_its_tensors_in_order) {
  tg_tensor* found[2];
  tg_dict* dict = DICT({"b", F32(1)}, {"a", F32(2)});
  assert_ok(tg_dict_tensors(dict, 2, found));
  assert_values(found[0], 1);
  assert_values(found[1], 2);
  assert_error(tg_dict_tensors(dict, 1, found), TG_ERR_ARGUMENT, "2 entries");
  assert_error(tg_dict_tensors(DICT({"a", F32(1)}, {"b", cpu}), 2, found), TG_ERR_ARGUMENT,
               "\"b\"");
  assert_true(found[0] == NULL && found[1] == NULL);
  assert_error(tg_dict_tensors(dict, 2, NULL), TG_ERR_ARGUMENT);
}

TEST(a_new_blob_is_a_copy) {
  char bytes[] = {'a', 0, 'b'};
  tg_blob* blob = tg_blob_new(bytes, sizeof bytes);
  bytes[0] = 'x';
  assert_int_equal(tg_blob_size(blob), 3);
  assert_memory_equal(tg_blob_data(blob), "a\0b", 4);
  assert_string_equal(tg_blob_data(tg_blob_new(NULL, 0)), "");
  assert_fails(tg_blob_new(NULL, 1), TG_ERR_ARGUMENT, "blob_new");
  assert_fails(tg_blob_new(bytes, SIZE_MAX), TG_ERR_MEMORY);
}

TEST(what_is_no_model_is_refused) {
  tg_dict* model = DICT({"w", F32(1)});
  assert_fails(tg_state_dict(NULL), TG_ERR_ARGUMENT, "state_dict", "NULL");
  assert_fails(tg_parameters(F32(1)), TG_ERR_ARGUMENT, "a tensor");
  assert_fails(tg_state_dict(DICT({"a", DICT({"b", cpu})})), TG_ERR_ARGUMENT, "a.b", "a device");
  assert_fails(tg_state_dict(DICT({"a", model}, {"a.w", F32(1)})), TG_ERR_ARGUMENT, "a.w");
  assert_error(tg_load_state_dict(model, NULL, NULL), TG_ERR_ARGUMENT, "load_state_dict");
  assert_error(tg_load_state_dict(model, DICT({"w", cpu}), NULL), TG_ERR_ARGUMENT, "\"w\"");
  assert_error(tg_load_state_dict(model, model, "lax=1"), TG_ERR_ARGUMENT, "strict");
}

int main(void) { return run_all_tests(); }
