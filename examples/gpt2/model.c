#include "model.h"

#include <stdio.h>

/* Nothing is converted here: the kernel that multiplies by the result reads the stored values. */
static tg_tensor *as_floats(struct matrix w) {
  return w.scales ? tg_dequantize(w.values, w.scales) : tg_cast(w.values, TG_FLOAT32);
}

static tg_tensor *embed(struct matrix table, tg_tensor *tokens) {
  return as_floats((struct matrix){tg_embedding(tokens, table.values), table.scales});
}

static tg_tensor *project(struct linear layer, tg_tensor *x) {
  return tg_linear(x, as_floats(layer.weight), layer.bias);
}

static tg_tensor *normalize(const struct model *m, struct norm norm, tg_tensor *x) {
  return tg_layernorm(x, (int64_t[]){-1}, 1, norm.weight, norm.bias, m->epsilon);
}

static tg_tensor *part(tg_tensor *x, const char *index) { return tg_index(x, index, NULL, 0); }

/* x holds the positions from `start` up to `stop`. */
static tg_tensor *attend(const struct model *m, const struct block *b, tg_tensor *x,
                         tg_tensor *start, tg_tensor *stop) {
  char sizes[32], scale[48];
  snprintf(sizes, sizeof sizes, "part=3 head=%d", m->heads);
  snprintf(scale, sizeof scale, "scale=%.17g", b->attention_scale);
  tg_tensor *qkv = tg_rearrange(project(b->qkv, x), "t (part head d) -> part head t d", sizes);

  /* A slice is a view, so this writes the new keys and values in place. */
  tg_error *error = tg_assign(tg_slice_sym(b->cache, 2, start, stop, 1), part(qkv, "1:"));
  if (error) return (tg_tensor *)error;
  tg_tensor *past = tg_slice_sym(b->cache, 2, tg_scalar_int(m->device, 0), stop, 1);

  tg_tensor *pairs[] = {tg_dim_sym(x, 0), stop};
  tg_tensor *seen = tg_tril_sym(tg_full_sym(m->device, TG_BOOL, pairs, 2, 1), start);
  tg_tensor *mixed = tg_scaled_dot_product_attention(part(qkv, "0"), part(past, "0"),
                                                     part(past, "1"), seen, scale);
  return project(b->mix, tg_rearrange(mixed, "head t d -> t (head d)", NULL));
}

static tg_tensor *feed_forward(const struct model *m, const struct block *b, tg_tensor *x) {
  return project(b->down, tg_gelu(project(b->up, x), m->gelu_options));
}

tg_tensor *states_of(const struct model *m, tg_tensor *tokens, tg_tensor *start) {
  tg_tensor *stop = tg_add(start, tg_dim_sym(tokens, 0));
  tg_tensor *x = tg_add(embed(m->tokens, tokens), tg_slice_sym(m->places, 0, start, stop, 1));
  for (const struct block *b = m->blocks; b < m->blocks + m->layers; ++b) {
    x = tg_add(x, attend(m, b, normalize(m, b->norm1, x), start, stop));
    x = tg_add(x, feed_forward(m, b, normalize(m, b->norm2, x)));
  }
  return normalize(m, m->norm, x);
}

tg_tensor *logits_of(const struct model *m, tg_tensor *states) {
  /* The head's scales lie along the axis that is summed, so they go with the states. */
  if (m->head.scales) states = tg_mul(states, part(m->head.scales, "0"));
  return tg_matmul(states, tg_transpose(tg_cast(m->head.values, TG_FLOAT32), 0, 1));
}
