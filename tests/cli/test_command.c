// The tg command, which lies beside this program. Each test works in a folder of its own.
#define _GNU_SOURCE
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/folders.h"
#include "support/testing.h"

enum { usage = 2, io = 3, damaged = 4, mismatch = 5, unsupported = 6 };

static char programs[PATH_MAX];

static void enter_new_folder(void) { assert_int_equal(chdir(new_folder()), 0); }

// What the command prints, on both streams.
static const char* command(int status, const char* arguments) {
  enum { most_printed = 1 << 16 };
  char* printed = scratch(most_printed, 1);
  FILE* pipe = popen(text("'%s/tg' 2>&1 %s", programs, arguments), "r");
  assert_non_null(pipe);
  assert_true(fread(printed, 1, most_printed - 1, pipe) < most_printed - 1);
  const int result = pclose(pipe);
  if (!WIFEXITED(result) || WEXITSTATUS(result) != status) {
    fail_msg("tg %s ended with %#x, not status %d: %s", arguments, result, status, printed);
  }
  return printed;
}

#define assert_prints(status, arguments, part) assert_contains(command(status, arguments), part)

static void save_as(const char* path, void* handle) { assert_ok(tg_save(handle, path, NULL)); }
static void* loaded(const char* path) { return tg_load(cpu, path, NULL); }

static tg_tensor* loaded_npy(const char* path) {
  command(0, text("convert %s npy.tg", path));
  return loaded("npy.tg");
}

static void write_npy(const char* path, const char* header, const char* data, size_t size) {
  FILE* file = fopen(path, "wb");
  assert_non_null(file);
  fprintf(file, "\x93NUMPY\1%c%c%c%s", 0, (int)strlen(header), 0, header);
  fwrite(data, 1, size, file);
  assert_int_equal(fclose(file), 0);
}

// y = x * scale + (10, 20), and total = sum(y).
static tg_graph* affine_graph(void) {
  tg_tensor *x = tg_input(cpu, TG_FLOAT32, SHAPE(2)), *scale = tg_input(cpu, TG_FLOAT32, NO_AXES);
  tg_tensor* y = tg_add(tg_mul(x, scale), F32(10, 20));
  return tg_graph_new(DICT({"x", x}, {"scale", scale}), DICT({"y", y}, {"total", sum_all(y)}));
}

static void prepare_graph(void) {
  enter_new_folder();
  save_as("graph.tg", affine_graph());
  save_as("x.safetensors", DICT({"x", F32(1, 2)}));
  command(0, "convert x.safetensors x.npy");
}

TEST(onnx_models_are_inspected_run_compiled_and_converted) {
  enter_new_folder();
  assert_int_equal(symlink(TG_TEST_SOURCES "/format/fixtures/onnx", "onnx"), 0);
  save_as("x.safetensors", DICT({"x", tg_reshape(F32(1, 1), SHAPE(1, 2))}));
  assert_prints(0, "inspect onnx/dense.onnx", "x: float32 (batch, 2)");
  command(0, "run onnx/dense.onnx x.safetensors --value hidden -o hidden.npy");
  assert_values(loaded_npy("hidden.npy"), 4, -2);
  command(0, "compile onnx/dense.onnx --dim batch=2..4 -o jit.tg");
  assert_prints(mismatch, "run jit.tg x.safetensors", "batch");
  command(0, "convert onnx/dense.onnx graph.tg");
  command(0, "run graph.tg x.safetensors -o y.npy");
  assert_values(loaded_npy("y.npy"), 4, 0);
  command(0, "convert onnx/dense.onnx weights.safetensors");
  assert_values(tg_dict_get(loaded("weights.safetensors"), "w"), 1, 2, 3, -4);
  assert_prints(usage, "compile graph.tg --dim batch=1 -o jit.tg", "ONNX");

  save_as("x.tg", F32(1, 2, 3, 4, 5, 6));
  save_as("shape.tg", tg_cast(F32(2, 3), TG_INT64));
  assert_prints(mismatch, "compile onnx/reshape.onnx -o jit.tg", "input \"shape\"");
  command(0, "compile onnx/reshape.onnx --fix shape=shape.tg -o jit.tg");
  assert_prints(0, "run jit.tg x.tg", "(2, 3)");
  assert_prints(0, "run onnx/reshape.onnx x.tg shape.tg", "(2, 3)");
}

TEST(help_and_wrong_command_lines) {
  static const char* const names[] = {"inspect", "view",    "run",    "bench",
                                      "compile", "convert", "devices"};
  for (size_t i = 0; i < COUNT(names); i++) {
    assert_prints(0, "--help", names[i]);
    assert_prints(0, text("%s --help", names[i]), text("Usage: tg %s", names[i]));
    assert_prints(usage, text("%s --nonsense", names[i]), "--nonsense");
  }
  assert_prints(0, "--version", tg_version());
  assert_prints(usage, "", "Usage");
  assert_prints(usage, "train", "\"train\"");
  assert_prints(usage, "inspect", "FILE");
  assert_prints(usage, "run model.tg -o", "-o needs");
  assert_prints(usage, "compile model.tg", "--output");
  assert_prints(usage, "convert a.npy b.npy c.npy", "OUTPUT");
  assert_prints(usage, "convert a.npy b.npz", ".safetensors");
  assert_prints(usage, "devices --context threads=0", "threads");
  assert_prints(io, "--help >/dev/full", "standard output");
}

TEST(devices_lists_the_cpu_and_its_target) {
  assert_prints(0, "devices --context threads=3", "CPU\n  threads: 3\n");
  assert_prints(0, "devices --json", tg_blob_data(tg_describe(tg_device_target(cpu), NULL)));
  tg_dict* devices = tg_devices(context);
  assert_string_equal(tg_device_name(tg_dict_get(devices, tg_dict_name(devices, 0))), "CPU");
}

TEST(devices_says_why_a_kind_is_missing) {
  setenv("OCL_ICD_VENDORS", new_folder(), 1);
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  assert_prints(0, "devices", "\nCL is not available: ");
  assert_prints(0, "devices --json", "CUDA is not available: ");
  unsetenv("OCL_ICD_VENDORS");
  unsetenv("CUDA_VISIBLE_DEVICES");
}

TEST(inspect_lists_a_file_and_keeps_its_names_harmless) {
  prepare_graph();
  assert_prints(0, "inspect graph.tg", "inputs (2):\n    x: float32 (2)\n");
  assert_prints(0, "inspect --json graph.tg", tg_blob_data(tg_inspect("graph.tg", NULL)));
  assert_prints(0, "inspect x.npy", "float32 (2)");
  save_as("odd.safetensors", DICT({"é\x1b[2J\xc2\x9b", I32(1)}));
  assert_prints(0, "inspect odd.safetensors", "é\\x1b[2J\\xc2\\x9b: int32 (1)");
  assert_prints(0, "inspect odd.safetensors --json", "é\\u001b[2J\\u009b");

  tg_dict* doubling = tg_dict_new();
  for (int i = 0; i < 50; i++) doubling = DICT({"a", doubling}, {"b", doubling});
  save_as("shared.tg", doubling);
  assert_prints(0, "inspect shared.tg", "b: dict, as above");

  assert_prints(io, "inspect absent.tg", "absent.tg");
  assert_prints(io, "inspect .", "regular");
  assert_int_equal(truncate("graph.tg", 100), 0);
  assert_prints(damaged, "inspect graph.tg", "graph.tg");
}

TEST(bench_gives_each_kernels_share_and_a_trace) {
  prepare_graph();
  const char* printed = command(0, "bench graph.tg x.npy --seconds 0 --trace trace.json");
  assert_contains(printed, "x: float32 (2)\nscale: float32 ()\n3 calls: best ");
  assert_contains(printed, "  E_2\n");
  assert_contains(printed, "100.0%");
  char* trace = scratch(1 << 16, 1);
  FILE* file = fopen("trace.json", "r");
  assert_non_null(file);
  assert_true(fread(trace, 1, (1 << 16) - 1, file) > 0);
  fclose(file);
  cJSON* parsed = cJSON_Parse(trace);
  const int runs = json_count(json_array(parsed, "traceEvents"), "name", "E_2");
  cJSON_Delete(parsed);
  assert_int_equal(runs, 3);

  command(0, "compile graph.tg -o native.tg --beam 1");
  assert_prints(0, "bench native.tg --trust --context compiler=off --seconds 0.01", "  E_2\n");
  assert_prints(usage, "bench native.tg --beam 1", "--beam is for a graph");
  assert_prints(usage, "bench graph.tg --seconds soon", "--seconds");
  assert_prints(mismatch, "bench graph.tg y=1", "unknown input \"y\"");
  assert_prints(io, "bench graph.tg --seconds 0 --trace absent/trace.json", "absent");
}

JIT_FUNCTION(looked_up) {
  out[0] = tg_add(tg_gather(in[0], 0, in[1]), in[0]);
  return NULL;
}

TEST(bench_makes_up_inputs_at_the_sizes_that_it_is_told) {
  enter_new_folder();
  tg_jit* jit = jit_of(looked_up, NULL, "warmup=0");
  for (size_t input = 0; input < 2; input++)
    assert_ok(tg_jit_set_dynamic(jit, input, 0, "n", 2, 9));
  CALL(jit, F32(1, 2, 3), I32(0, 1, 2));
  save_as("jit.tg", jit);
  save_as("x.tg", F32(1, 2, 3, 4));
  assert_prints(0, "bench jit.tg --seconds 0", "int32 (2)");
  assert_prints(0, "bench jit.tg --seconds 0 n=7", "int32 (7)");
  assert_prints(0, "bench jit.tg --seconds 0 x.tg", "int32 (4)");
  assert_prints(mismatch, "bench jit.tg n=10", "[2, 9]");
  assert_prints(usage, "bench jit.tg n=many", "integer");
}

TEST(run_takes_and_gives_each_format) {
  prepare_graph();
  assert_string_equal(command(0, "run graph.tg x.npy scale=2"),
                      "y: float32 (2) = [12, 24]\ntotal: float32 () = [36]\n");
  command(0,
          "run graph.tg scale=-1 x.safetensors -o out.safetensors -o y=y.npy --output=total=t.tg");
  assert_same(tg_dict_get(loaded("out.safetensors"), "y"), F32(9, 18));
  assert_same(loaded_npy("y.npy"), F32(9, 18));
  assert_values(loaded("t.tg"), 27);
  assert_prints(0, "run graph.tg x=x.safetensors scale=t.tg", "[37, 74]");
}

TEST(commands_that_run_take_a_device_and_threads) {
  prepare_graph();
  assert_prints(0, "run graph.tg x.npy scale=2 --device CPU:1 --threads 2", "[12, 24]");
  assert_prints(0, "bench graph.tg --device CPU:1 --seconds 0 --trace trace.json", "E_2");
  assert_int_equal(system("grep -q CPU:1 trace.json"), 0);
  assert_prints(usage, "run graph.tg x.npy scale=2 --device abacus", "abacus");
  assert_prints(usage, "bench graph.tg --threads 0", "threads");
}

// tests/view opens the pages in a browser.
TEST(view_writes_a_page_or_a_graph_where_it_is_told) {
  prepare_graph();
  assert_string_equal(command(0, "view graph.tg"), "graph.html\n");
  assert_int_equal(system("grep -q microseconds.: graph.html"), 0);
  assert_string_equal(command(0, "view graph.tg --no-run -o still.html"), "still.html\n");
  assert_int_not_equal(system("grep -q microseconds.: still.html"), 0);
  assert_prints(0, "view graph.tg --context compiler=off", "No code or times: ");
  assert_prints(0, "view graph.tg --json --context compiler=off", "\"kernels\":[{\"name\":");
  assert_prints(0, "view graph.tg -o graph.dot && cat graph.dot", "input scale");
  assert_string_equal(command(0, "view x.npy"), "x.html\n");

  assert_prints(usage, "view graph.tg -o graph.tg", ".html");
  assert_prints(usage, "view graph.tg --dot -o graph.json", ".dot");
  assert_int_equal(rename("graph.tg", "graph.html"), 0);
  assert_prints(usage, "view graph.html", "would replace");
  assert_prints(mismatch, "view graph.html -o page.html z=1", "unknown input");
  assert_prints(mismatch, "view x.npy --dot", "no graph");
  save_as("rules.tg", tg_rules_new());
  assert_prints(mismatch, "view rules.tg", "tg inspect");
  save_as("two.tg", DICT({"first", affine_graph()}, {"second", affine_graph()}));
  assert_prints(usage, "view two.tg", "first, second");
  assert_prints(0, "view two.tg --entry second", "two.html");
}

TEST(run_says_what_does_not_fit) {
  prepare_graph();
  assert_prints(mismatch, "run graph.tg x.npy", "\"scale\" is missing");
  assert_prints(mismatch, "run graph.tg z=x.npy", "[x: float32 (2)]");
  assert_prints(mismatch, "run graph.tg x.npy scale=1 scale=2", "twice");
  assert_prints(mismatch, "run graph.tg x.npy x.npy x.npy", "too many");
  assert_prints(mismatch, "run graph.tg x.npy x.npy", "scale");
  assert_prints(mismatch, "run graph.tg x.npy scale=1e60", "can't hold");
  assert_prints(mismatch, "run graph.tg x.npy scale=1 -o z=z.npy", "y, total");
  assert_prints(mismatch, "run x.safetensors", "not a JIT or a graph");
  assert_prints(usage, "run graph.tg x.npy scale=1 -o all.npy", "NAME=all.npy");
  assert_prints(io, "run graph.tg x.npy scale=1 -o y=absent/y.npy", "absent/y.npy");
  save_as("two.tg", DICT({"first", affine_graph()}, {"second", affine_graph()}));
  assert_prints(usage, "run two.tg x.npy scale=1", "first, second");
  assert_prints(0, "run two.tg --entry second x.npy scale=1", "[11, 22]");
}

TEST(a_compiled_file_runs_without_the_compiler_once_trusted) {
  prepare_graph();
  command(0, "compile graph.tg -o shipped.tg");
  assert_prints(0, "inspect shipped.tg", "kernels (");
  assert_prints(0, "run shipped.tg x.npy scale=2 --trust --context compiler=off", "[12, 24]");
  assert_prints(unsupported, "run shipped.tg x.npy scale=2 --context compiler=off", "--trust");
  assert_prints(usage, "compile graph.tg -o shipped.tg --cpus z80", "x86-64-v3");
  assert_prints(0, "run shipped.tg x.npy scale=2", "[12, 24]");
}

static double size_of_file(const char* path) {
  struct stat file;
  assert_int_equal(stat(path, &file), 0);
  return (double)file.st_size;
}

TEST(compile_stores_large_weights_in_the_dtype_that_is_asked_for) {
  prepare_graph();
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(256));
  tg_tensor* y = sum_all(tg_matmul(x, filled(SHAPE(256, 256), 1)));
  assert_ok(tg_save(tg_graph_new(DICT({"x", x}), DICT({"y", y})), "wide.tg", NULL));
  command(0, "compile wide.tg -o narrow.tg --weights int8");
  assert_between(size_of_file("narrow.tg"), 256 * 256, 2 * 256 * 256);
  command(0, "compile wide.tg -o narrow.tg --weights bfloat16");
  assert_between(size_of_file("narrow.tg"), 2 * 256 * 256, 3 * 256 * 256);
  assert_prints(usage, "compile wide.tg -o narrow.tg --weights int4", "float16");
  assert_prints(usage, "compile narrow.tg -o again.tg --weights int8", "is for a graph");
}

static tg_error* accumulate(void* total, tg_tensor* const* in, UNUSED size_t n_in, tg_tensor** out,
                            UNUSED size_t n_out) {
  tg_scope_begin();
  tg_tensor* sum = tg_add(total, tg_mul(sum_all(in[0]), in[1]));
  tg_error* error = tg_retain(tg_assign(total, sum));
  out[0] = tg_retain(sum);
  tg_scope_end();
  return error;
}

TEST(run_calls_a_jit_with_state_a_dynamic_axis_and_a_weak_number) {
  prepare_graph();
  tg_tensor *total = F32(0), *out = NULL;
  tg_jit* jit = tg_jit_new(context, accumulate, total, NULL, "warmup=0");
  assert_ok(tg_jit_set_dynamic(jit, 0, 0, "n", 1, 8));
  assert_ok(tg_jit_name_state(jit, DICT({"total", total})));
  assert_ok(tg_jit_call(jit, TENSORS(F32(1, 1, 1), number(5)), &out, 1));
  save_as("step.tg", jit);
  save_as("ten.tg", tg_full(cpu, TG_FLOAT32, NO_AXES, 10));
  command(0, "compile step.tg -o shipped.tg");
  assert_prints(0, "run shipped.tg x.npy ten.tg --trust --state after.safetensors", "[45]");
  assert_values(tg_dict_get(loaded("after.safetensors"), "total"), 45);
  command(0, "convert shipped.tg before.safetensors");
  assert_values(tg_dict_get(loaded("before.safetensors"), "total"), 15);
}

TEST(convert_merges_and_picks) {
  prepare_graph();
  command(0, "convert x.npy b=x.npy old=x.safetensors -o all.tg");
  tg_dict* all = loaded("all.tg");
  assert_int_equal(tg_dict_size(all), 3);
  assert_same(tg_dict_get(all, "old.x"), F32(1, 2));
  command(0, "convert all.tg --entry b b.npy");
  assert_prints(mismatch, "convert all.tg b.npy", "not 3");
  assert_same(loaded_npy("b.npy"), F32(1, 2));
  assert_prints(mismatch, "convert x.npy x.safetensors -o twice.tg", "\"x\"");
  assert_prints(mismatch, "convert graph.tg graph.safetensors", "graph");
}

TEST(npy_is_read_in_any_order_and_byte_order) {
  enter_new_folder();
  write_npy("a.npy", "{\"shape\": (2L,3L), 'fortran_order': True, 'descr': '>i2'}\n",
            "\0\1\0\4\0\2\0\5\0\3\1\0", 12);
  assert_same(loaded_npy("a.npy"), tensor_of(TG_INT16, SHAPE(2, 3), VALUES(1, 2, 3, 4, 5, 256)));
}

TEST(a_bad_npy_is_refused_with_its_cause) {
  static const struct {
    const char *descr, *shape;
    int status;
    const char* cause;
  } cases[] = {
      {"'<f4'", "(2,)", damaged, "takes 8 bytes"},
      {"'<i2'", "()", damaged, "takes 2 bytes"},
      {"'<f4'", "(-1,)", damaged, "a size"},
      {"'|u1'", "(4294967296, 4294967296)", damaged, "2^48"},
      {"'<f4'", "(1,), 'shape': (1,)", damaged, "once"},
      {"open('x')", "(1,)", damaged, "quoted"},
      {"'|O'", "(1,)", unsupported, "|O"},
      {"[('a', '<f4')]", "(1,)", unsupported, "records"},
      {"'<c8'", "(0,)", unsupported, "<c8"},
  };
  enter_new_folder();
  for (size_t i = 0; i < COUNT(cases); i++) {
    write_npy(
        "a.npy",
        text("{'descr': %s, 'fortran_order': False, 'shape': %s}", cases[i].descr, cases[i].shape),
        "1234", 4);
    assert_prints(cases[i].status, "convert a.npy a.tg", cases[i].cause);
  }
  assert_int_not_equal(access("a.tg", F_OK), 0);
}

int main(void) {
  if (!realpath("/proc/self/exe", programs)) return EXIT_FAILURE;
  dirname(programs);
  return run_all_tests();
}
