// Saves, in the current folder, the files that the tests of tg view draw. Each argument is a name
// for an input, an output, a variable and a tensor.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tg.h>

static tg_device* cpu;

static void must(tg_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", tg_error_message(error));
  exit(1);
}

static tg_dict* dict_of(const char* name, void* handle) {
  tg_dict* dict = tg_dict_new();
  must(tg_dict_set(dict, name, handle));
  return dict;
}

static tg_tensor* weights(int64_t rows, int64_t columns) {
  tg_tensor* values = tg_randn(cpu, TG_FLOAT32, (int64_t[]){rows, columns}, 2);
  must(tg_realize(&values, 1));
  return values;
}

static void save_classifier(void) {
  tg_tensor* pixels = tg_input(cpu, TG_FLOAT32, (int64_t[]){32, 784}, 2);
  tg_tensor* hidden = tg_relu(tg_matmul(pixels, weights(784, 128)));
  tg_tensor* scores = tg_softmax(tg_matmul(hidden, weights(128, 10)), -1);
  tg_graph* graph = tg_graph_new(dict_of("pixels", pixels), dict_of("scores", scores));
  must(tg_save(graph, "classifier.tg", NULL));
}

// Diamonds, each of which also reads the input.
static void save_large_graph(void) {
  enum { diamonds = 2500 };
  tg_tensor* first = tg_input(cpu, TG_FLOAT32, (int64_t[]){8}, 1);
  tg_tensor* x = first;
  for (int i = 0; i < diamonds; i++) x = tg_mul(tg_add(tg_neg(x), tg_floor(x)), first);
  must(tg_save(tg_graph_new(dict_of("first", first), dict_of("last", x)), "large.tg", NULL));
}

static void save_names(char** names, int count) {
  enum { longest_variable = 255 };
  tg_dict *inputs = tg_dict_new(), *outputs = tg_dict_new(), *tensors = tg_dict_new();
  for (int i = 0; i < count; i++) {
    tg_tensor* size =
        tg_variable(cpu, strlen(names[i]) > longest_variable ? "n" : names[i], 1, 4, 2);
    tg_tensor* x = tg_input_sym(cpu, TG_FLOAT32, &size, 1);
    must(tg_dict_set(inputs, names[i], x));
    must(tg_dict_set(outputs, names[i], tg_neg(x)));
    must(tg_dict_set(tensors, names[i], weights(1, i + 1)));
  }
  must(tg_save(tg_graph_new(inputs, outputs), "names.tg", NULL));
  must(tg_save(tensors, "named_tensors.tg", NULL));
}

int main(int argc, char** argv) {
  must(tg_scope_begin());
  cpu = tg_device_get(tg_context_new(NULL), "CPU");
  save_classifier();
  save_large_graph();
  save_names(argv + 1, argc - 1);
  must(tg_scope_end());
  return 0;
}
