/* A ResNet of any depth, from weights under the names of timm and torchvision. */
#ifndef MODEL_H
#define MODEL_H

#include "pictures.h"

enum { STAGES = 4 };

struct model {
  tg_device *device;
  tg_dict *weights;
  struct framing framing;
  tg_tensor *mean, *deviation; /* of each colour, from 0 to 1 */
};

/* Reads config.json and model.safetensors. The handles belong to the caller's scope. */
struct model read_model(tg_device *device, const char *folder);
/* (batch, classes), for uint8 pictures (batch, side, side, 3). */
tg_tensor *logits_of(const struct model *m, tg_tensor *pictures);
/* A JIT from one such picture to its logits. It has captured, and so can be saved. */
tg_jit *new_classifier(tg_context *context, struct model *m);

#endif
