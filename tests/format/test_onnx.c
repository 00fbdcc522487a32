// ONNX models through tg.h, and files that no exporter writes. tests/onnx compares the values.
#include <unistd.h>

#include "support/bounds.h"
#include "support/folders.h"
#include "support/testing.h"

#define FIXTURE(name) TG_TEST_SOURCES "/format/fixtures/onnx/" name ".onnx"

// Protocol buffers, written by hand. The field numbers are those of onnx.proto.
typedef struct Bytes {
  const char* data;
  size_t size;
} Bytes;

static Bytes joined(const Bytes* parts, size_t count) {
  size_t size = 0;
  for (size_t i = 0; i < count; i++) size += parts[i].size;
  char* data = scratch(size, 1);
  for (size_t i = 0, at = 0; i < count; at += parts[i++].size) {
    if (parts[i].size > 0) memcpy(data + at, parts[i].data, parts[i].size);
  }
  return (Bytes){data, size};
}
#define JOIN(...) joined((Bytes[]){__VA_ARGS__}, sizeof((Bytes[]){__VA_ARGS__}) / sizeof(Bytes))
#define NOTHING ((Bytes){"", 0})

static Bytes varint(uint64_t value) {
  char* data = scratch(10, 1);
  size_t size = 0;
  for (; value > 127; value >>= 7) data[size++] = (char)(value | 128);
  data[size++] = (char)value;
  return (Bytes){data, size};
}

static Bytes whole(int field, int64_t value) { return JOIN(varint(field * 8), varint(value)); }
static Bytes nested(int field, Bytes body) {
  return JOIN(varint(field * 8 + 2), varint(body.size), body);
}
static Bytes word(int field, const char* value) {
  return nested(field, (Bytes){value, strlen(value)});
}

static Bytes node(const char* op, const char* input, const char* output, Bytes rest) {
  return nested(1, JOIN(input ? word(1, input) : NOTHING, word(2, output), word(4, op), rest));
}

// With the output "y".
static Bytes model_of(Bytes graph, Bytes rest) {
  return JOIN(whole(1, 10), nested(8, whole(2, 17)),
              nested(7, JOIN(graph, nested(12, word(1, "y")))), rest);
}

static Bytes tensor_model(Bytes fields) {
  return model_of(nested(5, JOIN(word(8, "y"), fields)), NOTHING);
}

static tg_graph* load_of(Bytes file) { return tg_load_bytes(cpu, file.data, file.size, NULL); }
static tg_tensor* y_of(tg_graph* graph, tg_dict* inputs) {
  return tg_dict_get(tg_graph_apply(graph, inputs ? inputs : tg_dict_new()), "y");
}

static tg_dict* named(const char* name, tg_tensor* tensor) {
  tg_dict* dict = tg_dict_new();
  assert_ok(tg_dict_set(dict, name, tensor));
  return dict;
}

static tg_dict* rows(int64_t count) {
  return named("x", tg_full(cpu, TG_FLOAT32, SHAPE(count, 2), 1));
}

static const char* written(const char* folder, const char* name, Bytes bytes) {
  const char* path = text("%s/%s", folder, name);
  FILE* file = fopen(path, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(bytes.data, 1, bytes.size, file), bytes.size);
  assert_int_equal(fclose(file), 0);
  return path;
}

TEST(a_model_loads_without_a_compiler_and_takes_any_batch) {
  tg_device* plain = tg_device_get(tg_context_new("compiler=off"), NULL);
  assert_good(tg_load(plain, FIXTURE("positions"), NULL));
  tg_jit* jit = tg_graph_compile(tg_load(cpu, FIXTURE("dense"), NULL), NULL);
  assert_values(tg_dict_get(tg_jit_call_dict(jit, rows(1), NULL), "y"), 4, 0);
  assert_values(tg_dict_get(tg_jit_call_dict(jit, rows(2), NULL), "y"), 4, 0, 4, 0);
}

TEST(options_fix_and_bound_dimensions) {
  tg_graph* bounded = tg_load(cpu, FIXTURE("dense"), "dims=b%61tch:2..3");
  assert_shape(y_of(bounded, rows(3)), 3, 2);
  assert_fails(y_of(bounded, rows(4)), TG_ERR_SHAPE, "batch", "[2, 3]");
  assert_fails(y_of(tg_load(cpu, FIXTURE("dense"), "dims=batch:2"), rows(3)), TG_ERR_SHAPE,
               "(2, 2)");
  assert_fails(tg_load(cpu, FIXTURE("dense"), "dims=n:2"), TG_ERR_ARGUMENT, "\"n\"", "\"batch\"");
  assert_fails(tg_load(cpu, FIXTURE("dense"), "dims=batch:3..2"), TG_ERR_ARGUMENT, "MIN..MAX");
  assert_fails(tg_load(cpu, FIXTURE("dense"), "dims=batch%6"), TG_ERR_ARGUMENT, "%01 to %FF");
  assert_fails(tg_load(cpu, FIXTURE("positions"), "dims=length:1..5"), TG_ERR_SHAPE, "Add");
}

TEST(an_input_that_decides_a_shape_is_fixed_at_load) {
  assert_fails(tg_load(cpu, FIXTURE("reshape"), NULL), TG_ERR_ARGUMENT, "input \"shape\"");
  tg_onnx* model = tg_onnx_open(cpu, FIXTURE("reshape"), NULL);
  const cJSON* inputs = json_array(describe(model), "inputs");
  assert_int_equal(json_int(json_find(inputs, "name", "shape"), "decides_shape"), 1);
  const int64_t sizes[] = {3, -1};
  tg_tensor* shape = tg_from_data(cpu, TG_INT64, SHAPE(2), sizes, sizeof sizes);
  tg_graph* graph = tg_onnx_graph(model, named("shape", shape), NULL);
  assert_shape(y_of(graph, named("x", tg_full(cpu, TG_FLOAT32, SHAPE(6), 1))), 3, 2);
  assert_fails(tg_onnx_graph(model, named("size", shape), NULL), TG_ERR_ARGUMENT, "\"size\"");
  assert_fails(tg_onnx_graph(model, named("x", shape), NULL), TG_ERR_DTYPE, "\"x\"", "float32");
}

TEST(an_inner_value_can_be_an_output) {
  tg_dict* outputs = tg_graph_apply(tg_load(cpu, FIXTURE("dense"), "outputs=hidden,y"), rows(1));
  assert_values(tg_dict_get(outputs, "hidden"), 4, -2);
  assert_values(tg_dict_get(outputs, "y"), 4, 0);
  assert_fails(tg_onnx_open(cpu, FIXTURE("dense"), "outputs=z"), TG_ERR_ARGUMENT, "\"z\"");
}

TEST(training_reaches_every_graph_and_jit_and_is_saved) {
  tg_onnx* model = tg_onnx_open(cpu, FIXTURE("dense"), NULL);
  tg_graph* graph = tg_onnx_graph(model, NULL, NULL);
  tg_jit* jit = tg_graph_compile(tg_onnx_graph(model, NULL, "dims=batch:1"), "prune=1");
  assert_values(tg_dict_get(tg_jit_call_dict(jit, rows(1), NULL), "y"), 4, 0);
  tg_tensor* weight = tg_dict_get(tg_parameters(graph), "w");
  tg_optimizer* optimizer = tg_sgd(&weight, 1, 0.5, NULL);
  assert_ok(tg_backward(tg_sum(y_of(graph, rows(1)), NULL, 0, false)));
  assert_ok(tg_optimizer_step(optimizer));

  assert_values(y_of(graph, rows(1)), 3, 0);
  assert_values(tg_dict_get(tg_jit_call_dict(jit, rows(1), NULL), "y"), 3, 0);
  assert_values(tg_dict_get(tg_jit_state(jit), "w"), 0.5, 2, 2.5, -4);
  tg_blob* saved = tg_save_bytes(graph, NULL);
  tg_graph* loaded = tg_load_bytes(cpu, tg_blob_data(saved), tg_blob_size(saved), NULL);
  assert_values(y_of(loaded, rows(1)), 3, 0);
  assert_ok(tg_assign(tg_dict_get(tg_parameters(loaded), "w"), tg_scalar(cpu, 1)));
  assert_values(y_of(loaded, rows(1)), 2, 2);
  assert_fails(tg_save_bytes(model, NULL), TG_ERR_ARGUMENT, "tg_onnx_graph");
}

TEST(the_bytes_are_not_needed_after_opening) {
  const Bytes file = tensor_model(JOIN(whole(1, 2), whole(2, 2), word(9, "\1\2")));
  tg_onnx* model = tg_onnx_open_bytes(cpu, file.data, file.size, NULL);
  memset((char*)file.data, 0, file.size);
  assert_values(y_of(tg_onnx_graph(model, NULL, NULL), NULL), 1, 2);
}

TEST(repeated_fields_may_be_packed_or_not) {
  const Bytes one = {"\0\0\x80\x3f", 4};
  const Bytes floats = JOIN(whole(2, 1), nested(1, JOIN(varint(1), varint(3))), varint(4 * 8 + 5),
                            one, nested(4, JOIN(one, one)));
  assert_shape(y_of(load_of(tensor_model(floats)), NULL), 1, 3);
  assert_values(y_of(load_of(tensor_model(floats)), NULL), 1, 1, 1);
  const Bytes bytes = JOIN(whole(5, -3), nested(5, JOIN(varint(4), varint(-5))), whole(1, 3));
  assert_values(y_of(load_of(tensor_model(JOIN(bytes, whole(2, 3)))), NULL), -3, 4, -5);
}

TEST(a_tensor_must_have_the_bytes_of_its_shape) {
  const Bytes type = JOIN(whole(2, 1), word(9, "1234"));
  assert_fails(load_of(tensor_model(JOIN(type, whole(1, 2)))), TG_ERR_FORMAT, "\"y\"", "8 bytes");
  assert_fails(load_of(tensor_model(JOIN(type, whole(1, -1)))), TG_ERR_FORMAT, "negative");
  const Bytes huge = whole(1, INT64_C(1) << 32);
  assert_fails(load_of(tensor_model(JOIN(type, huge))), TG_ERR_FORMAT, "but it has 4");
  assert_fails(load_of(tensor_model(JOIN(type, huge, huge))), TG_ERR_FORMAT, "too large");
  assert_fails(load_of(tensor_model(whole(2, 8))), TG_ERR_UNSUPPORTED, "string");
}

TEST(a_file_that_is_cut_anywhere_is_refused) {
  const Bytes file = tensor_model(JOIN(whole(1, 2), whole(2, 2), word(9, "\1\2")));
  assert_good(load_of(file));
  for (size_t size = 0; size < file.size; size++) {
    assert_fails(load_of(JOIN((Bytes){file.data, size})), TG_ERR_FORMAT);
  }
}

TEST(all_unsupported_operators_are_in_one_error) {
  const Bytes file = model_of(
      JOIN(node("Guess", NULL, "a", NOTHING), node("Relu", "a", "b", word(7, "com.example")),
           node("Gelu", "b", "y", NOTHING)),
      NOTHING);
  assert_fails(load_of(file), TG_ERR_UNSUPPORTED, "\"Guess\"", "\"com.example.Relu\"",
               "\"Gelu\" of opset 17");
  assert_contains(tg_blob_data(tg_inspect_bytes(file.data, file.size, NULL)),
                  "{\"name\":\"Guess\",\"count\":1,\"unsupported\":1}");
}

TEST(values_must_be_defined_once_and_without_a_cycle) {
  const Bytes y = node("Identity", "a", "y", NOTHING);
  assert_fails(load_of(model_of(y, NOTHING)), TG_ERR_FORMAT, "\"a\" is not defined");
  assert_fails(load_of(model_of(JOIN(y, y), NOTHING)), TG_ERR_FORMAT, "\"y\" twice");
  assert_fails(load_of(model_of(JOIN(y, node("Identity", "y", "a", NOTHING)), NOTHING)),
               TG_ERR_FORMAT, "from itself");
}

static Bytes input_of(Bytes name, Bytes dimension) {
  const Bytes type = nested(1, JOIN(whole(1, 1), nested(2, nested(1, nested(2, dimension)))));
  return nested(11, JOIN(nested(1, name), nested(2, type)));
}

static Bytes with_input(Bytes name, Bytes dimension) {
  return model_of(input_of(name, dimension), NOTHING);
}

TEST(a_name_that_the_graph_would_keep_has_no_zero_byte) {
  const Bytes y = {"y", 1};
  const Bytes with_zero = {"n\0", 2};
  assert_good(tg_save_bytes(load_of(with_input(y, (Bytes){"n", 1})), NULL));
  assert_fails(load_of(with_input(y, with_zero)), TG_ERR_FORMAT, "dimension", "zero byte");
  assert_fails(load_of(with_input(with_zero, y)), TG_ERR_FORMAT, "input", "zero byte");
}

TEST(nesting_is_bounded) {
  Bytes graph = NOTHING;
  for (int depth = 0; depth < 200; depth++)
    graph = node("If", "c", "y", nested(5, nested(6, graph)));
  assert_fails(load_of(model_of(graph, NOTHING)), TG_ERR_FORMAT, "nested");
}

// Function `level` calls the next one twice.
static Bytes doubling(int level, int next) {
  const char* callee = text("F%d", next);
  const Bytes call = nested(7, JOIN(word(2, "y"), word(4, callee)));
  return nested(25, JOIN(word(1, text("F%d", level)), word(5, "y"), call, call));
}

TEST(functions_can_neither_recurse_nor_explode) {
  const Bytes graph = node("F0", NULL, "y", NOTHING);
  assert_fails(load_of(model_of(graph, doubling(0, 0))), TG_ERR_FORMAT, "call itself");
  Bytes functions = NOTHING;
  for (int level = 0; level < 30; level++) functions = JOIN(functions, doubling(level, level + 1));
  assert_fails(load_of(model_of(graph, functions)), TG_ERR_FORMAT, "too large", "256 MiB");
}

// A true bool with this name.
static Bytes truth(const char* name) {
  return nested(5, JOIN(word(8, name), whole(2, 9), word(9, "\1")));
}

// The model has five parts of its own, and then names its producer again and again.
static void* parts(int64_t n) {
  const size_t size = 2 * (n - 5);
  char* names = scratch(size, 1);
  for (size_t i = 0; i < size; i += 2) names[i] = 2 * 8 + 2;
  return load_of(model_of(truth("y"), (Bytes){names, size}));
}

static Bytes branch(const char* name, Bytes nodes, const char* output) {
  return nested(
      5, JOIN(word(1, name), whole(20, 5), nested(6, JOIN(nodes, nested(12, word(1, output))))));
}

static void* graph_depth(int64_t n) {
  const char* inner = "innermost";
  Bytes nodes = node("Identity", "c", inner, NOTHING);
  while (n-- > 0) {
    const char* outer = n == 0 ? "y" : text("y%d", (int)n);
    const Bytes other = branch("else_branch", node("Not", "c", "e", NOTHING), "e");
    nodes = node("If", "c", outer, JOIN(branch("then_branch", nodes, inner), other));
    inner = outer;
  }
  return load_of(model_of(JOIN(truth("c"), nodes), NOTHING));
}

static void* function_depth(int64_t n) {
  Bytes functions = NOTHING;
  for (int i = 0; i < n; i++) {
    const Bytes call =
        JOIN(word(1, "c"), word(2, "y"), word(4, i + 1 < n ? text("F%d", i + 1) : "Not"));
    functions = JOIN(functions, nested(25, JOIN(word(1, text("F%d", i)), word(4, "c"), word(5, "y"),
                                                nested(7, call))));
  }
  return load_of(model_of(JOIN(truth("c"), node("F0", "c", "y", NOTHING)), functions));
}

static void* open_dimensions(int64_t n) {
  Bytes inputs = truth("y");
  for (int i = 0; i < n; i++) {
    const char* name = text("x%d", i);
    const Bytes bytes = {name, strlen(name)};
    inputs = JOIN(inputs, input_of(bytes, bytes));
  }
  return load_of(model_of(inputs, NOTHING));
}

TEST(each_limit_is_where_the_manual_says) {
  assert_bounds(TG_ERR_FORMAT, AT_MOST(parts, POWER(21), "2^21 parts"),
                AT_MOST(graph_depth, 32, "32 deep"), AT_MOST(function_depth, 32, "32 deep"));
  assert_bounds(TG_ERR_UNSUPPORTED, AT_MOST(open_dimensions, 256, "256 open dimensions"));
}

static Bytes external(const char* location, const char* offset) {
  return tensor_model(JOIN(whole(1, 2), whole(2, 2), whole(14, 1),
                           nested(13, JOIN(word(1, "location"), word(2, location))),
                           nested(13, JOIN(word(1, "offset"), word(2, offset)))));
}

static tg_graph* load_external(const char* folder, const char* location, const char* offset) {
  return tg_load(cpu, written(folder, "model.onnx", external(location, offset)), NULL);
}

TEST(external_data_comes_only_from_the_models_folder) {
  const Bytes data = {"\1\2\3", 3};
  const char* folder = new_folder();
  const char* other = new_folder();
  const char* inside = written(folder, "data", data);
  assert_int_equal(symlink(written(other, "data", data), text("%s/link", folder)), 0);
  assert_int_equal(symlink(other, text("%s/linked", folder)), 0);
  assert_values(y_of(load_external(folder, "./data", "1"), NULL), 2, 3);

  const char* upwards = text("..%s/data", strrchr(other, '/'));
  const char* refused[] = {inside, upwards, "link", "linked/data", ""};
  for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
    assert_fails(load_external(folder, refused[i], "0"), TG_ERR_FORMAT, "own folder");
  }
  assert_fails(load_external(folder, "data", "2"), TG_ERR_FORMAT, "which has 3");
  assert_fails(load_external(folder, "data", "18446744073709551615"), TG_ERR_FORMAT, "which has 3");
  assert_fails(load_external(folder, "data", "-1"), TG_ERR_FORMAT, "offset");
  assert_fails(load_external(folder, "absent", "0"), TG_ERR_IO, "absent");
  assert_fails(load_of(external("data", "0")), TG_ERR_UNSUPPORTED, "from its path");
}

static void* tensors_over_one_byte(int64_t n) {
  const char* folder = new_folder();
  written(folder, "data", (Bytes){"\1", 1});
  const Bytes place = nested(13, JOIN(word(1, "location"), word(2, "data")));
  Bytes graph = NOTHING, names = NOTHING;
  for (int i = 0; i < n; i++) {
    const char* name = text("w%d", i);
    graph = JOIN(graph, nested(5, JOIN(word(8, name), whole(2, 2), whole(14, 1), place)));
    names = JOIN(names, word(1, name));
  }
  const Bytes file = model_of(JOIN(graph, node("Max", NULL, "y", names)), NOTHING);
  return tg_load(cpu, written(folder, "model.onnx", file), NULL);
}

TEST(external_data_is_shared_at_most_16_times) {
  assert_bounds(TG_ERR_FORMAT, AT_MOST(tensors_over_one_byte, 16, "share the bytes of \"data\""));
}

TEST(a_model_and_its_data_may_both_be_links_into_a_cache) {
  const char* folder = new_folder();
  const char* cache = new_folder();
  const char* path = text("%s/model.onnx", folder);
  assert_int_equal(symlink(written(cache, "1", external("data", "0")), path), 0);
  assert_int_equal(symlink(written(cache, "2", (Bytes){"\1\2", 2}), text("%s/data", folder)), 0);
  assert_values(y_of(tg_load(cpu, path, NULL), NULL), 1, 2);
}

int main(void) { return run_all_tests(); }
