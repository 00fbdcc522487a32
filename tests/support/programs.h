// Random programs over small float32 matrices, and an eager model of what they mean. The model
// shares nothing with the library: a tensor is an array and a map of indices into it. All values
// are whole numbers that float32 holds exactly, so every right answer is the same.
#pragma once

#include "support/testing.h"

// Slots 0 and 1 are a call's inputs, 2 and 3 are state that lasts from call to call, and step i
// puts its result into slot first_result + i.
enum {
  first_state = 2,
  first_result = 4,
  max_steps = 40,
  max_slots = first_result + max_steps,
  max_elements = 36,
  max_outputs = 4,
  // No input or state is ever larger in size, so values do not grow from call to call.
  lasting_bound = 16,
};

typedef enum Action {
  // Views of a.
  SLICE,  // numbers: axis, start, stop, step
  TRANSPOSE,
  RESHAPE,  // numbers: rows, columns. A copy where strides can't express it.
  EXPAND,   // numbers: rows, columns
  // New tensors.
  ADD,
  SUB,
  MUL,
  MAXIMUM,
  CLAMP,  // to the lasting bound
  SUM,    // numbers: axis
  CLONE,
  CONTIGUOUS,
  CONSTANT,  // numbers: rows, columns, value
  DRAW,      // numbers: rows, columns
  FORWARD,   // x * x * b, where x is a marked copy of a
  GRADIENT,  // of the sum of a, a result of FORWARD, with respect to its x
  // Effects.
  ASSIGN,    // b to a
  FILL,      // numbers: value
  BACKWARD,  // adds the sum of a to the gradient of a weight that lasts
  REALIZE,   // a and b together
  READ,
  RELEASE,
} Action;

typedef struct Step {
  Action action;
  int a, b;
  int numbers[4];
} Step;

typedef struct Program {
  int shapes[first_result][2];
  Step steps[max_steps];
  int step_count;
  int outputs[max_outputs];
} Program;

typedef struct Matrix {
  int rows, columns;
  double values[max_elements];
} Matrix;

typedef struct View {
  int rows, columns;
  int base;  // the slot whose memory holds the elements
  int index[max_elements];
} View;

typedef struct Model {
  View views[max_slots];
  double memory[max_slots][max_elements];
  Matrix gradients[max_slots];  // of the results of FORWARD
  Matrix reads[max_steps];      // what each READ saw
  double weight_gradient;
} Model;

// Notes the program in the case's record.
Program random_program(Random* random);

Matrix random_matrix(Random* random, const int shape[2]);
void model_set(Model* model, int slot, Matrix value);
Matrix model_get(const Model* model, int slot);
// `drawn` holds the values of a DRAW, and is NULL otherwise.
void model_step(Model* model, const Program* program, int position, const double* drawn);
