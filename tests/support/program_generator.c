#include "support/programs.h"

// Leaves room below 2^24 for a sum over a matrix, and then for the weight's gradient.
static const double largest_value = 8192;

typedef struct Generator {
  Random* random;
  Program program;
  Model model;  // for its shapes and index maps
  bool live[max_slots];
  double bounds[max_slots];  // by base
} Generator;

static int pick(Generator* g, int low, int high) { return (int)random_int(g->random, low, high); }
static const View* view(const Generator* g, int slot) { return &g->model.views[slot]; }
static double bound(const Generator* g, int slot) { return g->bounds[view(g, slot)->base]; }

static bool made_by(const Generator* g, int slot, Action action) {
  return slot >= first_result && g->program.steps[slot - first_result].action == action;
}

// Recent results half of the time, so that chains form.
static int pick_slot(Generator* g) {
  int last = first_result + g->program.step_count - 1;
  for (;;) {
    int slot = pick(g, one_in(g->random, 2) ? last - 3 : 0, last);
    if (g->live[slot]) return slot;
  }
}

static bool broadcasts_to(const View* from, const View* to) {
  return (from->rows == 1 || from->rows == to->rows) &&
         (from->columns == 1 || from->columns == to->columns);
}

// A slot that broadcasts to a, which is a itself if none turns up.
static int pick_partner(Generator* g, int a) {
  for (int tries = 0; tries < 20; tries++) {
    int b = pick_slot(g);
    if (b != a && broadcasts_to(view(g, b), view(g, a))) return b;
  }
  return a;
}

static bool is_assignable(const Generator* g, int slot) {
  const View* x = view(g, slot);
  for (int i = 0; i < x->rows * x->columns; i++) {
    for (int j = 0; j < i; j++) {
      if (x->index[i] == x->index[j]) return false;
    }
  }
  // That would change what a later GRADIENT differentiates.
  return !made_by(g, x->base, FORWARD);
}

static int append(Generator* g, Step step, double result_bound) {
  static const char* const names[] = {
      "slice",  "transpose", "reshape",  "expand",     "add",      "sub",    "mul",     "maximum",
      "clamp",  "sum",       "clone",    "contiguous", "constant", "draw",   "forward", "gradient",
      "assign", "fill",      "backward", "realize",    "read",     "release"};
  int position = g->program.step_count++, slot = first_result + position;
  g->program.steps[position] = step;
  model_step(&g->model, &g->program, position, NULL);
  g->live[slot] = step.action < ASSIGN;
  g->bounds[slot] = result_bound;
  const int* n = step.numbers;
  note("%s%s(a=t%d, b=t%d, %d %d %d %d)", g->live[slot] ? text("t%d = ", slot) : "",
       names[step.action], step.a, step.b, n[0], n[1], n[2], n[3]);
  return slot;
}

static void add_view(Generator* g, Step step) {
  const View* x = view(g, step.a);
  int* n = step.numbers;
  if (step.action == SLICE) {
    static const int strides[] = {1, 1, 1, 2, -1, -2};
    n[0] = pick(g, 0, 1);
    int size = n[0] ? x->columns : x->rows;
    int low = pick(g, 0, size / 2), high = pick(g, low + 1, size);
    n[3] = RANDOM_ITEM(g->random, strides);
    n[1] = n[3] > 0 ? low : high - 1;
    n[2] = n[3] > 0 ? high : low - 1;
  } else if (step.action == RESHAPE) {
    int count = x->rows * x->columns;
    n[0] = pick(g, 1, count);
    while (count % n[0]) n[0]--;
    n[1] = count / n[0];
  } else if (step.action == EXPAND) {
    n[0] = x->rows == 1 ? pick(g, 1, 3) : x->rows;
    n[1] = x->columns == 1 ? pick(g, 1, 3) : x->columns;
    if (n[0] * n[1] > max_elements) return;
  }
  append(g, step, bound(g, step.a));
}

static void add_assignment(Generator* g, Step step) {
  if (!is_assignable(g, step.a)) return;
  int base = view(g, step.a)->base;
  if (step.action == FILL) {
    step.numbers[0] = pick(g, -3, 3);
  } else {
    step.b = pick_partner(g, step.a);
    if (one_in(g->random, 3) && bound(g, step.a) + bound(g, step.b) <= largest_value) {
      step.b = append(g, (Step){.action = ADD, .a = step.a, .b = step.b},
                      bound(g, step.a) + bound(g, step.b));
    }
    if (base < first_result && bound(g, step.b) > lasting_bound) {
      step.b = append(g, (Step){.action = CLAMP, .a = step.b, .b = step.b}, lasting_bound);
    }
  }
  g->bounds[base] = fmax(bound(g, step.a), fmax(bound(g, step.b), 3));
  append(g, step, 0);
}

static void add_computation(Generator* g, Step step) {
  const View* x = view(g, step.a);
  if (step.action <= MAXIMUM || step.action == FORWARD) step.b = pick_partner(g, step.a);
  double a = bound(g, step.a), b = bound(g, step.b), result = fmax(a, b);
  if (step.action == ADD || step.action == SUB) result = a + b;
  if (step.action == MUL) result = a * b;
  // This bounds the gradient too.
  if (step.action == FORWARD) result = fmax(a, 2) * a * b;
  if (step.action == SUM) {
    step.numbers[0] = pick(g, 0, 1);
    result = a * (step.numbers[0] ? x->columns : x->rows);
  }
  if (step.action == CONSTANT || step.action == DRAW) {
    step.numbers[0] = x->rows;
    step.numbers[1] = x->columns;
    step.numbers[2] = pick(g, 0, 3);
    result = lasting_bound;
  }
  if (result <= largest_value) append(g, step, result);
}

static void add_step(Generator* g) {
  static const Action actions[] = {SLICE,      SLICE,    SLICE,   TRANSPOSE, RESHAPE,  EXPAND,
                                   ADD,        SUB,      MUL,     MAXIMUM,   SUM,      CLONE,
                                   CONTIGUOUS, CONSTANT, DRAW,    FORWARD,   GRADIENT, GRADIENT,
                                   ASSIGN,     ASSIGN,   ASSIGN,  ASSIGN,    ASSIGN,   FILL,
                                   BACKWARD,   REALIZE,  REALIZE, READ,      RELEASE,  RELEASE};
  Step step = {.action = RANDOM_ITEM(g->random, actions)};
  step.a = step.b = pick_slot(g);
  if (step.action <= EXPAND) {
    add_view(g, step);
  } else if (step.action == GRADIENT) {
    int slot = first_result + g->program.step_count - 1;
    while (slot >= 0 && !(g->live[slot] && made_by(g, slot, FORWARD))) slot--;
    if (slot >= 0) append(g, (Step){.action = GRADIENT, .a = slot, .b = slot}, bound(g, slot));
  } else if (step.action < ASSIGN) {
    add_computation(g, step);
  } else if (step.action == ASSIGN || step.action == FILL) {
    add_assignment(g, step);
  } else if (step.action != RELEASE || step.a >= first_result) {
    if (step.action == REALIZE) step.b = pick_slot(g);
    if (step.action == RELEASE) g->live[step.a] = false;
    append(g, step, 0);
  }
}

Matrix random_matrix(Random* random, const int shape[2]) {
  Matrix x = {.rows = shape[0], .columns = shape[1]};
  for (int i = 0; i < x.rows * x.columns; i++) x.values[i] = (double)random_int(random, -9, 9);
  return x;
}

Program random_program(Random* random) {
  Generator* g = scratch(1, sizeof *g);
  g->random = random;
  int shape[2] = {0};
  for (int slot = 0; slot < first_result; slot++) {
    if (slot == 0 || one_in(random, 3)) {
      shape[0] = pick(g, 1, 4);
      shape[1] = one_in(random, 2) ? shape[0] : pick(g, 1, 9);
    }
    memcpy(g->program.shapes[slot], shape, sizeof shape);
    model_set(&g->model, slot, random_matrix(random, shape));
    g->live[slot] = true;
    g->bounds[slot] = lasting_bound;
    note("t%d = %s (%d,%d)", slot, slot < first_state ? "input" : "state", shape[0], shape[1]);
  }
  // An assignment takes up to three steps, and one more follows below.
  int length = pick(g, 4, max_steps - 4);
  while (g->program.step_count < length) add_step(g);

  // A JIT refuses a function that computes nothing.
  Program* program = &g->program;
  program->outputs[0] = append(g, (Step){.action = ADD}, 0);
  for (int i = 1; i < max_outputs; i++) program->outputs[i] = pick_slot(g);
  for (int i = 0; i < max_outputs; i++) note("output t%d", program->outputs[i]);
  return *program;
}
