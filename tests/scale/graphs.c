#include "scale/graphs.h"

#define EACH_STEP(i) for (int64_t i = 0; i < build->size; i++)

static tg_tensor* parameter(Build* build, const int64_t* shape, size_t ndim) {
  tg_tensor* x = noise(TG_FLOAT32, shape, ndim);
  if (build->stretch != 0) x = realized(times(tg_cast(x, TG_FLOAT64), 1 + build->stretch));
  if (build->parameters) build->parameters[build->count++] = marked(x);
  return x;
}

tg_tensor* first_parameter(Build* build) {
  restart_noise(1);
  return parameter(build, SHAPE(rows, columns));
}

static tg_tensor* step(const Build* build, tg_tensor* y) {
  return build->stepwise ? realized(y) : y;
}

static tg_tensor* row(tg_tensor* x, int64_t i) { return part(x, i, i + 1); }

tg_tensor* arithmetic_chain(Build* build, tg_tensor* x) {
  tg_tensor* one = number(1);
  tg_tensor* y = x;
  EACH_STEP(i) y = step(build, i % 4 == 0 ? tg_add(y, one) : i % 4 == 2 ? tg_sub(y, x) : tg_neg(y));
  return y;
}

tg_tensor* distinct_constants(Build* build, tg_tensor* x) {
  EACH_STEP(i) x = step(build, tg_sub(number((double)i / 65536), x));
  return x;
}

// Pairs that undo each other, in no order that repeats.
tg_tensor* math_functions(Build* build, tg_tensor* x) {
  static tg_tensor* (*const pairs[][2])(tg_tensor*) = {
      {tg_exp, tg_log}, {tg_expm1, tg_log1p}, {tg_exp2, tg_log2}, {tg_atan, tg_tan}};
  Random random = {1};
  int64_t pair = 0;
  EACH_STEP(i) {
    if (i % 2 == 0) pair = random_int(&random, 0, COUNT(pairs) - 1);
    x = step(build, pairs[pair][i % 2](x));
  }
  return x;
}

tg_tensor* assignments(Build* build, tg_tensor* x) {
  tg_tensor* y = tg_clone(x);
  EACH_STEP(i) {
    assert_ok(tg_assign(y, tg_add(tg_flip(y, AXES(0)), x)));
    step(build, y);
  }
  return y;
}

tg_tensor* assignments_to_parts(Build* build, tg_tensor* x) {
  tg_tensor* y = tg_clone(x);
  EACH_STEP(i) {
    assert_ok(tg_assign(row(y, i % rows), tg_add(row(y, (i + 1) % rows), row(x, i % 5))));
    step(build, y);
  }
  return y;
}

// No shape has a side in common with the one before, so no division cancels.
tg_tensor* reshapes_and_permutes(Build* build, tg_tensor* x) {
  static const int64_t heights[] = {4, 12, 3, 2, 6};
  EACH_STEP(i) {
    tg_tensor* reshaped = tg_reshape(x, SHAPE(heights[i % COUNT(heights)], -1));
    x = step(build, tg_permute(reshaped, AXES(1, 0)));
  }
  return x;
}

tg_tensor* pads_and_slices(Build* build, tg_tensor* x) {
  EACH_STEP(i) {
    tg_tensor* padded = tg_flip(tg_pad(x, INTS(1, 2, 2, 0), 0, NULL), AXES(i % 2));
    tg_tensor* twice = tg_expand(padded, SHAPE(2, -1, -1));
    x = step(build, tg_index(twice, i % 2 == 0 ? "1, :6, 1:11" : "0, 2:, 2:12", NULL, 0));
  }
  return x;
}

// The last of them is assigned to, which writes into the first.
tg_tensor* views_of_views(Build* build, tg_tensor* x) {
  tg_tensor* base = tg_clone(x);
  tg_tensor* view = base;
  EACH_STEP(i) view = i % 3 == 0 ? tg_flip(view, AXES(0)) : tg_transpose(view, 0, 1);
  assert_ok(tg_assign(row(view, 0), row(view, 1)));
  return base;
}

tg_tensor* gathers(Build* build, tg_tensor* x) {
  tg_tensor* order = I32(3, 0, 4, 5, 2, 1);
  EACH_STEP(i) x = step(build, tg_index(x, "?", TENSORS(order)));
  return x;
}

tg_tensor* diamonds(Build* build, tg_tensor* x) {
  EACH_STEP(i) x = step(build, times(tg_add(tg_tanh(x), tg_neg(times(x, 3))), 0.5));
  return x;
}

tg_tensor* moved_diamonds(Build* build, tg_tensor* x) {
  EACH_STEP(i) {
    tg_tensor* moved = i % 2 == 0 ? tg_transpose(tg_reshape(x, SHAPE(columns, rows)), 0, 1)
                                  : tg_pad(x, INTS(1, -1), 0, NULL);
    x = step(build, tg_lerp(x, moved, number(1.0 / (double)build->size)));
  }
  return x;
}

tg_tensor* reduced_diamonds(Build* build, tg_tensor* x) {
  EACH_STEP(i) x = step(build, tg_sub(x, times(tg_mean(x, AXES(i / 20 % 2), true), 2)));
  return x;
}

tg_tensor* layers(Build* build, tg_tensor* x) {
  tg_tensor* scale = number(1.0 / (double)build->size);
  EACH_STEP(i) {
    tg_tensor* weight = parameter(build, SHAPE(columns, columns));
    x = step(build, tg_add(x, tg_mul(tg_tanh(tg_matmul(x, weight)), scale)));
  }
  return x;
}

// It reads one row of a long input at each step, and stacks its states.
tg_tensor* unrolled_rnn(Build* build, tg_tensor* x) {
  tg_tensor* weight = times(parameter(build, SHAPE(columns, columns)), 0.25);
  tg_tensor* inputs = parameter(build, SHAPE(build->size, columns));
  tg_tensor** states = scratch(build->size, sizeof *states);
  EACH_STEP(i) states[i] = x = step(build, tg_tanh(tg_add(tg_matmul(x, weight), row(inputs, i))));
  return tg_stack(states, build->size, 0);
}

tg_tensor* wide_cat(Build* build, tg_tensor* x) {
  tg_tensor** pieces = scratch(build->size, sizeof *pieces);
  EACH_STEP(i) pieces[i] = step(build, tg_add(x, parameter(build, SHAPE(columns))));
  return tg_cat(pieces, build->size, 0);
}

tg_tensor* wide_sum(Build* build, tg_tensor* x) {
  EACH_STEP(i) x = step(build, tg_add(x, parameter(build, SHAPE(rows, columns))));
  return x;
}
