// Random programs with views, assignments, draws, reads, gradients and releases must give the same
// values lazily, under a JIT, under one that is saved and loaded midway, and on an eager model.
#include "support/programs.h"
#include "support/shipping.h"

enum { calls = 5 };

typedef struct Run {
  const Program* program;
  bool under_jit;
  tg_tensor* state[first_result - first_state];
  tg_tensor* weight;
  float reads[max_steps][max_elements];
} Run;

// A tensor whose values are compared only after the last call, so that it stays lazy until then.
typedef struct Promise {
  tg_tensor* tensor;
  Matrix expected;
  const char* what;
} Promise;

static Place library, reference;
static bool compiles;

static tg_tensor* draw(Step step) {
  return tg_randint(cpu, TG_INT32, SHAPE(step.numbers[0], step.numbers[1]), -9, 10);
}

static tg_tensor* compute(Step step, tg_tensor* a, tg_tensor* b) {
  const int* n = step.numbers;
  switch (step.action) {
    case SLICE: return tg_slice(a, n[0], n[1], n[2] < 0 ? INT64_MIN : n[2], n[3]);
    case TRANSPOSE: return tg_transpose(a, 0, 1);
    case RESHAPE: return tg_reshape(a, SHAPE(n[0], n[1]));
    case EXPAND: return tg_expand(a, SHAPE(n[0], n[1]));
    case ADD: return tg_add(a, b);
    case SUB: return tg_sub(a, b);
    case MUL: return tg_mul(a, b);
    case MAXIMUM: return tg_maximum(a, b);
    case CLAMP: return tg_minimum(tg_maximum(a, number(-lasting_bound)), number(lasting_bound));
    case SUM: return tg_sum(a, AXES(n[0]), true);
    case CLONE: return tg_clone(a);
    case CONTIGUOUS: return tg_contiguous(a);
    case CONSTANT: return tg_full(cpu, TG_FLOAT32, SHAPE(n[0], n[1]), n[2]);
    default: return tg_cast(draw(step), TG_FLOAT32);
  }
}

// `leaves` holds the marked x of each FORWARD.
static tg_error* perform(Run* run, int position, tg_tensor** slots, tg_tensor** leaves) {
  Step step = run->program->steps[position];
  int slot = first_result + position;
  tg_tensor *a = slots[step.a], *b = slots[step.b];
  switch (step.action) {
    case FORWARD:
      leaves[slot] = tg_detach(a);
      TRY(tg_set_requires_grad(leaves[slot], true));
      slots[slot] = tg_mul(tg_mul(leaves[slot], leaves[slot]), b);
      return tg_check(slots[slot]);
    case GRADIENT: return tg_gradient(sum_all(a), &leaves[step.a], 1, &slots[slot]);
    case ASSIGN: return tg_assign(a, b);
    case FILL: return tg_assign(a, number(step.numbers[0]));
    case BACKWARD: return tg_backward(sum_all(tg_mul(run->weight, tg_detach(a))));
    case REALIZE: return tg_realize(TENSORS(a, b));
    case READ:
      // A capture refuses to be read.
      if (run->under_jit) return tg_realize(&a, 1);
      return tg_read(a, run->reads[position], (size_t)tg_numel(a) * sizeof(float));
    case RELEASE: tg_release(a); return NULL;
    default: slots[slot] = compute(step, a, b); return tg_check(slots[slot]);
  }
}

static tg_error* perform_all(Run* run, tg_tensor* const* in, tg_tensor** slots) {
  tg_tensor* leaves[max_slots] = {0};
  memcpy(slots, in, first_state * sizeof *in);
  memcpy(slots + first_state, run->state, sizeof run->state);
  for (int i = 0; i < run->program->step_count; i++) TRY(perform(run, i, slots, leaves));
  return NULL;
}

JIT_FUNCTION(run_program) {
  Run* run = user;
  tg_tensor* slots[max_slots] = {0};
  TRY(perform_all(run, in, slots));
  for (size_t i = 0; i < n_out; i++) {
    // A whole slice is a new handle to the same elements, which can be handed over.
    out[i] = part(slots[run->program->outputs[i]], 0, INT64_MAX);
  }
  return NULL;
}

// Clones, because an output may be a view of state that the next call assigns.
static void call_lazily(Run* run, tg_tensor* const* in, tg_tensor** out, const Model* model) {
  SCOPED {
    tg_tensor* slots[max_slots] = {0};
    assert_ok(perform_all(run, in, slots));
    for (int i = 0; i < max_outputs; i++)
      out[i] = tg_retain(tg_clone(slots[run->program->outputs[i]]));
  }
  for (int i = 0; i < max_outputs; i++) defer(tg_release, out[i]);
  for (int position = 0; position < run->program->step_count; position++) {
    const Matrix* expected = &model->reads[position];
    for (int i = 0; i < expected->rows * expected->columns; i++) {
      if (run->reads[position][i] == expected->values[i]) continue;
      fail_msg("the read at step %d gave %g for element %d, not %g", position,
               run->reads[position][i], i, expected->values[i]);
    }
  }
}

static void call_model(Model* model, const Program* program) {
  use_place(reference);
  for (int i = 0; i < program->step_count; i++) {
    Step step = program->steps[i];
    model_step(model, program, i, step.action == DRAW ? values_of(draw(step)) : NULL);
  }
  use_place(library);
}

static tg_tensor* start_slot(Model* model, const Program* program, int slot, Random* random) {
  Matrix x = random_matrix(random, program->shapes[slot]);
  model_set(model, slot, x);
  return tensor_of(TG_FLOAT32, SHAPE(x.rows, x.columns), x.values, (size_t)(x.rows * x.columns));
}

static void check_in_random_order(Promise* promises, int count, Random* random) {
  for (; count > 0; count--) {
    Promise* chosen = &promises[random_int(random, 0, count - 1)];
    Promise promise = *chosen;
    *chosen = promises[count - 1];
    const Matrix* expected = &promise.expected;
    assert_shape(promise.tensor, expected->rows, expected->columns);
    const double* values = values_of(promise.tensor);
    for (int i = 0; i < expected->rows * expected->columns; i++) {
      if (values[i] == expected->values[i]) continue;
      fail_msg("element %d of %s is %g, not %g", i, promise.what, values[i], expected->values[i]);
    }
  }
}

// Goes on with a loaded copy of the JIT, and of the tensors that it shares with the test.
static tg_jit* reloaded(tg_jit* jit, Run* run, bool native) {
  note("saving and loading%s", native ? ", with machine code" : "");
  tg_dict* all = DICT({"jit", jit}, {"a", run->state[0]}, {"b", run->state[1]}, {"w", run->weight});
  all = loaded_from(bytes_saved(all, native ? "native=1" : NULL), "trust=1");
  tg_tensor* weight = tg_dict_get(all, "w");
  // A gradient is saved only as the state of a JIT that uses it.
  if (!tg_has_grad(weight)) assert_ok(tg_set_grad(weight, MATRIX(1, 1, 0)));
  run->weight = weight;
  run->state[0] = tg_dict_get(all, "a");
  run->state[1] = tg_dict_get(all, "b");
  return tg_dict_get(all, "jit");
}

// Runs lazily if there are no options for a JIT.
static void check_program(const Program* program, Random random, const char* jit_options) {
  note("running %s%s", jit_options ? "under a JIT with " : "lazily",
       jit_options ? jit_options : "");
  uint64_t seed = random_bits(&random);
  assert_ok(tg_seed(library.context, seed));
  assert_ok(tg_seed(reference.context, seed));
  Model* model = scratch(1, sizeof *model);
  Run* run = scratch(1, sizeof *run);
  *run = (Run){
      .program = program, .under_jit = jit_options != NULL, .weight = marked(MATRIX(1, 1, 3))};
  assert_ok(tg_set_grad(run->weight, MATRIX(1, 1, 0)));
  for (int slot = first_state; slot < first_result; slot++) {
    run->state[slot - first_state] = start_slot(model, program, slot, &random);
  }
  tg_jit* jit = jit_options ? jit_of(run_program, run, jit_options) : NULL;

  Promise* promises = scratch(calls * (max_outputs + first_result + 1), sizeof *promises);
  int count = 0;
  for (int call = 0; call < calls; call++) {
    if (jit && call == 3 && seed % 2 == 0) jit = reloaded(jit, run, seed % 8 == 0 && compiles);
    tg_tensor *in[first_state], *out[max_outputs];
    for (int slot = 0; slot < first_state; slot++)
      in[slot] = start_slot(model, program, slot, &random);
    if (one_in(&random, 3)) {
      assert_ok(tg_assign(run->state[0], start_slot(model, program, first_state, &random)));
    }
    call_model(model, program);
    if (jit) assert_ok(tg_jit_call(jit, in, first_state, out, max_outputs));
    if (!jit) call_lazily(run, in, out, model);

    for (int i = 0; i < max_outputs; i++) {
      promises[count++] = (Promise){out[i], model_get(model, program->outputs[i]),
                                    text("output %d of call %d", i, call)};
    }
    // Holding on to state forbids writing it in place, so some calls do without.
    bool hold_state = call == calls - 1 || one_in(&random, 2);
    for (int slot = 0; slot < (hold_state ? first_result : first_state); slot++) {
      tg_tensor* x = slot < first_state ? in[slot] : tg_clone(run->state[slot - first_state]);
      promises[count++] =
          (Promise){x, model_get(model, slot), text("t%d after call %d", slot, call)};
    }
    if (hold_state) {
      promises[count++] = (Promise){tg_grad(run->weight),
                                    {1, 1, {model->weight_gradient}},
                                    text("the weight's gradient after call %d", call)};
    }
    if (one_in(&random, 4)) {
      check_in_random_order(promises, count, &random);
      count = 0;
    }
  }
  check_in_random_order(promises, count, &random);
}

static void check_seed(uint64_t seed) {
  static const char* const options[] = {"warmup=1", "warmup=1", "warmup=0", "prune=1"};
  Random random = {seed};
  Program program = random_program(&random);
  SCOPED check_program(&program, random, NULL);
  const char* chosen = RANDOM_ITEM(&random, options);
  function_calls = 0;
  SCOPED check_program(&program, random, chosen);
  assert_between(function_calls, 1, 2);
  assert_counter("live_tensors", 0);
  assert_counter("live_buffers", 0);
}

static void check_programs(const char* options, uint64_t first, uint64_t count) {
  reference = use_context("interpret=on");
  library = use_context(options);
  compiles = options == NULL;
  for_each_seed(first, count, check_seed);
}

// With nothing to compile, this reaches many more programs in the same time.
TEST(random_programs_agree_when_interpreted) { check_programs("interpret=on", 10000, 400); }
TEST(random_programs_agree_when_compiled) { check_programs(NULL, 20000, 50); }

int main(void) { return run_all_tests(); }
