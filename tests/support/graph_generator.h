// Random graphs. One seed builds the same graph in any context.
//
// Two right computations of a float may differ by rounding, which a comparison or a cancellation
// can turn into any difference at all. Two things keep that from failing a test. Data are small
// multiples of 1/4, so that most results are exact, and only exact values reach a discontinuous
// operation. And a graph can be built with jitter, a disturbance some hundred times the size of
// rounding wherever rounding could occur, which measures how far each other result may move.
#pragma once

#include "support/testing.h"

enum { max_graph_rank = 5, max_graph_values = 256, max_graph_outputs = 32 };

// What is known about a value without computing it.
typedef struct Traits {
  double bound;     // no finite element is larger in size
  int grain;        // if exact, every finite element is a multiple of 2^-grain
  bool exact;       // any right computation gives the same values
  bool special;     // may hold NaN or infinity
  bool kinked;      // rounding could change which branch its gradient takes
  bool single;      // float32 rounding may have reached it
  uint64_t leaves;  // a bit for each of the first 64 values that its gradient flows to
} Traits;

typedef struct Value {
  tg_tensor* tensor;
  int id;
  tg_dtype dtype;
  int rank;
  int64_t shape[max_graph_rank];
  int64_t numel;
  Traits traits;
  bool weak;
  bool used;
} Value;

typedef struct GraphOptions {
  bool large;       // sizes that reach threads, tiles and blocks
  uint64_t jitter;  // the seed of the disturbance; 0 for none
  bool noted;       // write the program into the case's record
} GraphOptions;

typedef struct Graph {
  GraphOptions options;
  Random random;
  Random jitter;
  Value values[max_graph_values];
  int value_count;
  Value* outputs[max_graph_outputs];
  int output_count;
} Graph;

// Builds on the fixture's `cpu`, in scratch memory. Most graphs come with their outputs realized.
Graph* random_graph(uint64_t seed, GraphOptions options);

// The rest serves graph_operations.c. Its functions take and give NULL for a value that was turned
// down as too large or too ill-conditioned to check.

int64_t pick(Graph* g, int64_t low, int64_t high);
int64_t pick_size(Graph* g);
int64_t numel_limit(const Graph* g);

// The traits of a result that only selects from its operands, of which `b` may be NULL.
Traits selecting(const Value* a, const Value* b);
// The traits of a sum or product with this bound and grain.
Traits computing(const Value* a, const Value* b, double bound, int grain);
// The traits of a result that is always rounded.
Traits rounding(const Value* a, const Value* b, double bound);

// The tensor to pass to an operation whose result has these traits.
tg_tensor* use(Graph* g, Value* operand, Traits result);
// Zeros through which a disturbance reaches x's gradient; NULL if the graph has no jitter.
tg_tensor* gradient_jitter(Graph* g, const Value* x);
Value* define(Graph* g, tg_tensor* tensor, Traits traits, const char* format, ...) PRINTF_LIKE(4);

Value* new_leaf(Graph* g, tg_dtype dtype, const int64_t* shape, int rank);
// Data in [0, limit).
Value* new_indices(Graph* g, const int64_t* shape, int rank, int64_t limit);
Value* new_scalar(Graph* g, double value, bool whole);
tg_dtype pick_dtype(Graph* g);

// Applies a random operation to x, with other operands found or made.
Value* random_operation(Graph* g, Value* x);
