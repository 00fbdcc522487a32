/* Fine-tuning on new classes. */
#ifndef TRAINING_H
#define TRAINING_H

#include "model.h"

/* Gives the model a new last layer, and trains that with the last `stages` of its stages. */
void fine_tune(tg_context *context, struct model *m, const struct dataset *data, int stages,
               int epochs);

#endif
