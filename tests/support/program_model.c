#include "support/programs.h"

void model_set(Model* model, int slot, Matrix value) {
  View* view = &model->views[slot];
  *view = (View){.rows = value.rows, .columns = value.columns, .base = slot};
  for (int i = 0; i < value.rows * value.columns; i++) {
    view->index[i] = i;
    model->memory[slot][i] = value.values[i];
  }
}

Matrix model_get(const Model* model, int slot) {
  const View* view = &model->views[slot];
  Matrix value = {.rows = view->rows, .columns = view->columns};
  for (int i = 0; i < value.rows * value.columns; i++) {
    value.values[i] = model->memory[view->base][view->index[i]];
  }
  return value;
}

// Both repeat an axis of size 1.
static double at(const Matrix* x, int row, int column) {
  return x->values[row % x->rows * x->columns + column % x->columns];
}

static int index_at(const View* x, int row, int column) {
  return x->index[row % x->rows * x->columns + column % x->columns];
}

static bool has_strides(const View* x) {
  int first = x->index[0], down = index_at(x, 1, 0) - first, across = index_at(x, 0, 1) - first;
  for (int i = 0; i < x->rows * x->columns; i++) {
    if (x->index[i] != first + i / x->columns * down + i % x->columns * across) return false;
  }
  return true;
}

static View view_of(const View* x, Step step) {
  const int* n = step.numbers;
  View y = {.rows = n[0], .columns = n[1], .base = x->base};
  if (step.action == TRANSPOSE) y = (View){.rows = x->columns, .columns = x->rows, .base = x->base};
  if (step.action == SLICE) {
    int count = (abs(n[2] - n[1]) - 1) / abs(n[3]) + 1;
    y.rows = n[0] == 0 ? count : x->rows;
    y.columns = n[0] == 1 ? count : x->columns;
  }
  for (int i = 0; i < y.rows * y.columns; i++) {
    int row = i / y.columns, column = i % y.columns;
    if (step.action == SLICE && n[0] == 0) row = n[1] + row * n[3];
    if (step.action == SLICE && n[0] == 1) column = n[1] + column * n[3];
    y.index[i] = step.action == RESHAPE     ? x->index[i]
                 : step.action == TRANSPOSE ? index_at(x, column, row)
                                            : index_at(x, row, column);
  }
  return y;
}

static double element(Step step, double a, double b) {
  switch (step.action) {
    case ADD: return a + b;
    case SUB: return a - b;
    case MUL: return a * b;
    case MAXIMUM: return fmax(a, b);
    case CLAMP: return fmin(fmax(a, -lasting_bound), lasting_bound);
    case FORWARD: return a * a * b;
    default: return a;
  }
}

static Matrix elementwise(Step step, const Matrix* a, const Matrix* b) {
  Matrix y = {.rows = a->rows == 1 ? b->rows : a->rows,
              .columns = a->columns == 1 ? b->columns : a->columns};
  for (int i = 0; i < y.rows * y.columns; i++) {
    int row = i / y.columns, column = i % y.columns;
    y.values[i] = element(step, at(a, row, column), at(b, row, column));
  }
  return y;
}

static Matrix sum(const Matrix* x, int axis) {
  Matrix y = {.rows = axis == 0 ? 1 : x->rows, .columns = axis == 1 ? 1 : x->columns};
  for (int i = 0; i < x->rows * x->columns; i++) {
    y.values[axis == 0 ? i % x->columns : i / x->columns] += x->values[i];
  }
  return y;
}

static void model_effect(Model* model, Step step, int position) {
  const View* target = &model->views[step.a];
  Matrix a = model_get(model, step.a), b = model_get(model, step.b);
  if (step.action == READ) model->reads[position] = a;
  for (int i = 0; i < a.rows * a.columns; i++) {
    double* place = &model->memory[target->base][target->index[i]];
    if (step.action == ASSIGN) *place = at(&b, i / a.columns, i % a.columns);
    if (step.action == FILL) *place = step.numbers[0];
    if (step.action == BACKWARD) model->weight_gradient += a.values[i];
  }
}

void model_step(Model* model, const Program* program, int position, const double* drawn) {
  Step step = program->steps[position];
  int slot = first_result + position;
  Matrix a = model_get(model, step.a), b = model_get(model, step.b);
  if (step.action >= ASSIGN) {
    model_effect(model, step, position);
  } else if (step.action <= EXPAND) {
    model->views[slot] = view_of(&model->views[step.a], step);
    if (!has_strides(&model->views[slot])) model_set(model, slot, model_get(model, slot));
  } else if (step.action == CONSTANT || step.action == DRAW) {
    Matrix y = {.rows = step.numbers[0], .columns = step.numbers[1]};
    for (int i = 0; i < y.rows * y.columns; i++) y.values[i] = drawn ? drawn[i] : step.numbers[2];
    model_set(model, slot, y);
  } else if (step.action == GRADIENT) {
    model_set(model, slot, model->gradients[step.a]);
  } else {
    model_set(model, slot,
              step.action == SUM ? sum(&a, step.numbers[0]) : elementwise(step, &a, &b));
  }
  if (step.action == FORWARD) {
    Matrix product = elementwise((Step){.action = MUL}, &a, &b);
    model->gradients[slot] = elementwise((Step){.action = ADD}, &product, &product);
  }
}
