/* Reads a labelled set of images in the IDX format of MNIST and Fashion-MNIST. */
#ifndef IDX_H
#define IDX_H

#include <stdint.h>

enum { IMAGE_SIDE = 28, IMAGE_BYTES = IMAGE_SIDE * IMAGE_SIDE, CLASSES = 10 };

struct dataset {
  int64_t count;   /* at least 1 */
  uint8_t *images; /* IMAGE_BYTES for each */
  uint8_t *labels; /* each below CLASSES */
};

/* Reads PART-images-idx3-ubyte and PART-labels-idx1-ubyte from `folder`, with or without ".gz".
 * If a file is missing or damaged, says why on stderr and exits with status 1. */
struct dataset read_dataset(const char *folder, const char *part);
void free_dataset(struct dataset *data);

#endif
