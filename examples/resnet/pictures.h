/* Reads JPEG, PNG, BMP and GIF files as the squares that a classifier takes. */
#ifndef PICTURES_H
#define PICTURES_H

#include <tg.h>

enum { COLOURS = 3 };

struct framing {
  int side;    /* of the square, in pixels */
  double crop; /* the share of the picture's shorter side that it shows */
};

/* Refuses numbers out of range. */
struct framing new_framing(double side, double crop);
/* The middle of a picture, as uint8 (side, side, 3). */
tg_tensor *read_picture(tg_device *device, const char *path, struct framing framing);

struct dataset {
  int64_t count, classes;
  tg_tensor *pictures; /* uint8 (count, side, side, 3) */
  tg_tensor *labels;   /* int32 (count) */
  tg_blob *names;      /* of the classes, one a line */
};

/* Reads a folder that has a folder of pictures for each class. The handles belong to the caller's
 * scope. */
struct dataset read_dataset(tg_device *device, const char *folder, struct framing framing);

#endif
