// Whatever libtg's operations build, the reader takes, and it computes the same.
#include "support/graph_generator.h"
#include "support/shipping.h"

static void compare_after_loading(uint64_t seed) {
  Graph* graph = random_graph(seed, (GraphOptions){.noted = true});
  tg_dict* values = tg_dict_new();
  for (int i = 0; i < graph->value_count; i++) {
    assert_ok(tg_dict_set(values, text("v%d", i), graph->values[i].tensor));
  }
  tg_dict* loaded = loaded_from(bytes_saved(values, NULL), NULL);
  for (int i = 0; i < graph->value_count; i++) {
    assert_same(tg_dict_get(loaded, text("v%d", i)), graph->values[i].tensor);
  }
}

TEST(random_graphs_compute_the_same_after_loading) {
  use_context("interpret=on");
  for_each_seed(7000, 300, compare_after_loading);
}

int main(void) { return run_all_tests(); }
