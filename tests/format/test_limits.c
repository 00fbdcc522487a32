// The limits of libtg's own format in docs/limits.md, each from both sides.
#include "format/draft.h"
#include "support/bounds.h"

// A list that only claims its length.
#define LISTS_AT_MOST(function, amount, entries) \
  CLAIMS_AT_MOST(function, amount, entries " are past the limit", "longer than its record")

// A function that adds to a new draft, in which node 0 is a Param, and then loads it.
#define FILE_WITH(name)                  \
  static void write_##name(int64_t);     \
  static void* name(int64_t n) {         \
    begin_file();                        \
    write_##name(n);                     \
    return load_drafted(drafted_file()); \
  }                                      \
  static void write_##name(int64_t n)

#define OBJECT(kind, ...) object_of(kind, INTS(__VA_ARGS__))

static int64_t object_of(int64_t kind, const int64_t* numbers, size_t count) {
  Bytes record = {0};
  put(&record, numbers, count);
  return add_object(kind, record);
}

// The second block starts 64 bytes after the first, whose 16 bytes end the file.
FILE_WITH(file_bytes) {
  const Table before = draft.blocks;
  ADD(blocks, POWER(55), 0, 0, 0, 0, 0);
  const int64_t start = (int64_t)drafted_file().size - 16 + 64;
  draft.blocks = before;
  ADD(blocks, n - start, 0, 0, 0, 0, 0);
}

static void* section_bytes(int64_t n) {
  enum { first_length = 24, first_payload = 36 };
  begin_file();
  const Bytes file = drafted_file();
  memcpy(file.data + first_length, &(int64_t){n - first_payload}, 8);
  return load_drafted(file);
}

FILE_WITH(sections) { draft.unknown_sections = n - 7; }

TEST(the_container_is_bounded) {
  assert_bounds(TG_ERR_FORMAT, CLAIMS_AT_MOST(file_bytes, POWER(56), "past 2^56", "cut short"),
                CLAIMS_AT_MOST(section_bytes, POWER(29), "512 MiB", "cut short"),
                AT_MOST(sections, 64, "65 sections"));
}

FILE_WITH(blocks) { draft.blocks.count = n; }
FILE_WITH(values) { draft.values.count = n; }
FILE_WITH(objects) { draft.objects.count = n; }
FILE_WITH(nodes) { draft.nodes.count = n; }
FILE_WITH(sources) { NODE(op_cat, TG_FLOAT32, 0, n); }
FILE_WITH(inputs) { ADD(values, form_lazy, TG_FLOAT32, 0, 1, FIXED(4), 0, 0, n); }
FILE_WITH(entries) { OBJECT(kind_dict, n); }
FILE_WITH(rules) { OBJECT(kind_rules, n); }

FILE_WITH(tensors) {
  OBJECT(kind_tensor, 0);
  draft.tensors.count = n;
}

FILE_WITH(devices) {
  while (draft.devices.count < n) ADD(devices, 3, 'C', 'P', 'U');
}

FILE_WITH(dict_depth) {
  OBJECT(kind_dict, 0);
  for (int64_t i = 1; i < n; i++) OBJECT(kind_dict, 1, 1, 'a', i - 1);
}

// Each use of the cat counts as 2^16, and each of the Param alone as 1.
FILE_WITH(nodes_and_edges) {
  const int64_t width = POWER(16) - 2;
  const int64_t cat = NODE(op_cat, TG_FLOAT32, 1, FIXED(4 * width), width);
  for (int64_t i = 0; i < width; i++) PUT(&draft.nodes.records, 0);
  PUT(&draft.nodes.records, 1, 0);
  for (; n >= POWER(16); n -= POWER(16)) {
    ADD(values, form_lazy, TG_FLOAT32, 0, 1, FIXED(4 * width), 0, cat, 1, 0, 0, 0, 0);
  }
  for (; n > 0; n--) ADD(values, form_lazy, TG_FLOAT32, 0, 1, FIXED(4), 0, 0, 1, 0, 0, 0, 0);
}

TEST(tables_are_bounded) {
  assert_bounds(
      TG_ERR_FORMAT, LISTS_AT_MOST(blocks, POWER(22), "blocks"),
      LISTS_AT_MOST(values, POWER(22), "values"), LISTS_AT_MOST(tensors, POWER(22), "tensors"),
      LISTS_AT_MOST(objects, POWER(22), "objects"), LISTS_AT_MOST(entries, POWER(22), "names"),
      LISTS_AT_MOST(nodes, POWER(21), "nodes"), LISTS_AT_MOST(sources, POWER(21), "sources"),
      LISTS_AT_MOST(inputs, POWER(21), "inputs"), LISTS_AT_MOST(rules, 65536, "rules"),
      AT_MOST(devices, 64, "65 devices"), AT_MOST(dict_depth, 64, "64 deep"),
      AT_MOST(nodes_and_edges, POWER(23), "2^23 nodes and edges"));
}

FILE_WITH(axes) {
  NODE(op_const, TG_FLOAT32, n);
  for (int64_t i = 0; i < n; i++) PUT(&draft.nodes.records, FIXED(1));
  PUT(&draft.nodes.records, 0, 1, 0);
}

FILE_WITH(elements) { NODE(op_const, TG_FLOAT32, 1, FIXED(n), 0, 1, 0); }

// Variables that differ in their ranges.
static int64_t sum_of_variables(int64_t count) {
  const int64_t first = draft.nodes.count;
  for (int64_t i = 0; i < count; i++) VARIABLE('v', 0, i + 1, 0);
  const int64_t sum = NODE(op_linear, TG_INT64, 0, count);
  for (int64_t i = 0; i < count; i++) PUT(&draft.nodes.records, first + i);
  PUT(&draft.nodes.records, count + 1);
  for (int64_t i = 0; i <= count; i++) PUT(&draft.nodes.records, S(i < count ? 1 : 0));
  return sum;
}

static void use_as_size(int64_t formula) {
  NODE(op_const, TG_FLOAT32, 1, FORMULA(formula), 0, 1, 0);
}

FILE_WITH(terms) { use_as_size(sum_of_variables(n)); }
FILE_WITH(formula_parts) { sum_of_variables(n - 1); }

FILE_WITH(formula_levels) {
  const int64_t other = VARIABLE('w', 0, 9, 0);
  int64_t formula = VARIABLE('v', 0, 9, 0);
  for (int64_t i = 1; i < n; i++) formula = NODE(op_max, TG_INT64, 0, 2, formula, other, 0);
  use_as_size(formula);
}

static int64_t formula_that_reaches(int64_t n) {
  const int64_t variable = VARIABLE('v', 0, 1, 0);
  return NODE(op_linear, TG_INT64, 0, 1, variable, 2, S(n), 0);
}

FILE_WITH(formula_value) { formula_that_reaches(n); }
FILE_WITH(variable_range) { VARIABLE('v', n < 0 ? n : 0, n < 0 ? 0 : n, 0); }

FILE_WITH(step) {
  const int64_t start = INTEGER(0);
  NODE(op_slice, TG_FLOAT32, 1, FIXED(1), 2, 0, start, 2, 0, S(n));
}

FILE_WITH(dilation) { NODE(op_window, TG_FLOAT32, 2, FIXED(4), FIXED(1), 1, 0, 3, 0, S(1), S(n)); }

FILE_WITH(padding) {
  const int64_t before = INTEGER(n);
  NODE(op_pad, TG_FLOAT32, 1, FIXED(4), 2, 0, before, 2, 0, 0);
}

TEST(shapes_and_formulas_are_bounded) {
  assert_bounds(TG_ERR_FORMAT, AT_MOST(axes, 32, "33 axes"),
                AT_MOST(elements, POWER(56), "2^56 elements"), AT_MOST(terms, 256, "256 terms"),
                AT_MOST(formula_parts, 2048, "2048 parts"),
                AT_MOST(formula_levels, 64, "64 levels"), AT_MOST(formula_value, POWER(56), "2^56"),
                AT_LEAST(formula_value, -POWER(56), "2^56"),
                AT_MOST(variable_range, POWER(48), "variable v reaches past 2^48"),
                AT_LEAST(variable_range, -POWER(48), "variable v reaches past 2^48"),
                AT_MOST(step, POWER(48), "step"), AT_LEAST(step, -POWER(48), "step"),
                AT_MOST(dilation, POWER(48), "dilation"), AT_MOST(padding, POWER(48), "padding"),
                AT_LEAST(padding, -POWER(48), "padding"));
}

// The sum of an iota with n axes of two elements, which is more than any call can make.
static void* loops(int64_t n) {
  begin_file();
  Bytes* record = &draft.nodes.records;
  const int64_t iota = NODE(op_iota, TG_INT64, n);
  for (int64_t i = 0; i < n; i++) PUT(record, FIXED(2));
  PUT(record, 0, 1, 0);
  const int64_t sum = NODE(op_reduce, TG_INT64, n);
  for (int64_t i = 0; i < n; i++) PUT(record, FIXED(1));
  PUT(record, 1, iota, n + 1, S(op_add));
  for (int64_t i = 0; i < n; i++) PUT(record, S(i));
  const int64_t body = NODE(op_reshape, TG_INT64, 0, 1, sum, 0);
  ADD(tensors, 0, ADD(values, form_lazy, TG_INT64, 0, 0, 0, body, 0, 0, 0, 0), 0);
  return load_drafted(drafted_file());
}

TEST(a_kernel_has_at_most_22_loops) {
  assert_values(loops(22), (double)POWER(21));
  assert_error(tg_realize(TENSORS(loops(23))), TG_ERR_UNSUPPORTED, "22 loops");
}

// A JIT with no inputs, options or state, up to its list of kernels.
#define JIT(...) OBJECT(kind_jit, 0, 0, 0, 0, 0, 0, __VA_ARGS__)

FILE_WITH(graph_variables) { OBJECT(kind_graph, 0, n); }
FILE_WITH(jit_state) { OBJECT(kind_jit, 0, 0, 0, 0, n); }
FILE_WITH(jit_kernels) { JIT(n); }
FILE_WITH(jit_captures) { JIT(0, n); }
FILE_WITH(jit_variables) { JIT(0, 1, n); }
FILE_WITH(jit_arguments) { JIT(0, 1, 0, n); }
FILE_WITH(jit_outputs) { JIT(0, 1, 0, 0, 0, n); }
FILE_WITH(jit_places) { JIT(0, 1, 0, 0, 0, 0, 0, n); }
FILE_WITH(jit_processors) { JIT(0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, n); }

TEST(graphs_and_jits_are_bounded) {
  assert_bounds(TG_ERR_FORMAT, LISTS_AT_MOST(graph_variables, 1024, "variables"),
                LISTS_AT_MOST(jit_state, POWER(21), "state"),
                LISTS_AT_MOST(jit_kernels, POWER(21), "kernels"),
                LISTS_AT_MOST(jit_captures, 4096, "captures"),
                LISTS_AT_MOST(jit_variables, 1024, "variables"),
                LISTS_AT_MOST(jit_arguments, POWER(20), "arguments"),
                LISTS_AT_MOST(jit_outputs, POWER(21), "outputs"),
                LISTS_AT_MOST(jit_places, POWER(21), "places"),
                LISTS_AT_MOST(jit_processors, 64, "processors"));
}

FILE_WITH(settings) { OBJECT(kind_context, n); }
FILE_WITH(draws) { OBJECT(kind_context, 0, 0, S(n)); }

static void add_target(const char* cpu_name, int64_t vector, int64_t registers, int64_t l1,
                       int64_t l2) {
  Bytes record = {0};
  PUT(&record, 1, 't', (int64_t)strlen(cpu_name));
  append(&record, cpu_name, strlen(cpu_name));
  PUT(&record, 0, S(vector), S(registers), S(l1), S(l2));
  add_object(kind_target, record);
}

enum { usual_l1 = 32 << 10, usual_l2 = 1 << 20 };

FILE_WITH(name_bytes) { add_target(text("_-+.,%0*d", (int)n - 5, 0), 32, 16, usual_l1, usual_l2); }
FILE_WITH(name_letter) { add_target(text("%c", (int)n), 32, 16, usual_l1, usual_l2); }
FILE_WITH(vector_bytes) { add_target("", n, 16, usual_l1, usual_l2); }
FILE_WITH(registers) { add_target("", 32, n, usual_l1, usual_l2); }
FILE_WITH(l1_bytes) { add_target("", 32, 16, n, usual_l2); }
FILE_WITH(l2_bytes) { add_target("", 32, 16, usual_l1, n); }

TEST(contexts_and_targets_are_bounded) {
  assert_bounds(TG_ERR_FORMAT, LISTS_AT_MOST(settings, 256, "settings"),
                AT_MOST(draws, POWER(62) - 1, "draws"), AT_LEAST(draws, 0, "draws"),
                AT_MOST(name_bytes, 1024, "longer than 1024"), AT_LEAST(vector_bytes, 16, "vector"),
                AT_MOST(vector_bytes, 64, "vector"), AT_LEAST(registers, 16, "registers"),
                AT_MOST(registers, 32, "registers"), AT_LEAST(l1_bytes, 16 << 10, "L1"),
                AT_MOST(l1_bytes, 256 << 10, "L1"), AT_LEAST(l2_bytes, 128 << 10, "L2"),
                AT_MOST(l2_bytes, 4 << 20, "L2"));
  assert_fails(vector_bytes(48), TG_ERR_FORMAT, "power of two");
  assert_fails(name_letter('/'), TG_ERR_FORMAT, "name is malformed");
}

int main(void) { return run_all_tests(); }
