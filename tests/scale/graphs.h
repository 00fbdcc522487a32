// Deep and wide graphs over a small tensor. Each is smooth, and keeps its values and its gradients
// near 1, so that both can be checked at any size.
#pragma once

#include "support/testing.h"

enum { rows = 6, columns = 10 };

typedef struct Build {
  int64_t size;
  // For the reference: every step is realized, so that no graph is deep.
  bool stepwise;
  // If not 0, the parameters are float64 and multiplied by 1 plus this.
  double stretch;
  // If not NULL, the parameters are marked and listed here. It has room for size + 2.
  tg_tensor** parameters;
  size_t count;
} Build;

// Random data, the same in each build that begins with first_parameter.
tg_tensor* first_parameter(Build* build);

// `x` has `rows` and `columns`.
typedef tg_tensor* Graph(Build* build, tg_tensor* x);

Graph arithmetic_chain, distinct_constants, math_functions, assignments, assignments_to_parts;
Graph reshapes_and_permutes, pads_and_slices, views_of_views, gathers;
Graph diamonds, moved_diamonds, reduced_diamonds;
Graph layers, unrolled_rnn, wide_cat, wide_sum;
