#define _POSIX_C_SOURCE 200809L

#include "pictures.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "../support/support.h"

enum { LARGEST_SIDE = 4096 };

struct framing new_framing(double side, double crop) {
  if (!(side >= 1 && side <= LARGEST_SIDE && crop >= 0.1 && crop <= 1)) {
    fail("the model's input size, %g, or its crop, %g, is out of range", side, crop);
  }
  return (struct framing){(int)side, crop};
}

static size_t bytes_in(struct framing framing) {
  return (size_t)framing.side * framing.side * COLOURS;
}

/* As in training: scales the picture bicubically to whole pixels, and then cuts out the middle. */
static void read_square(const char *path, struct framing framing, uint8_t *square) {
  int width, height;
  FILE *file = fopen(path, "rb");
  if (!file) fail("cannot open %s: %s", path, strerror(errno));
  uint8_t *pixels = stbi_load_from_file(file, &width, &height, NULL, COLOURS);
  fclose(file);
  if (!pixels) fail("cannot read the picture %s: %s", path, stbi_failure_reason());

  const double shorter = floor(framing.side / framing.crop);
  const double new_width = floor(shorter * width / fmin(width, height));
  const double new_height = floor(shorter * height / fmin(width, height));
  const double left = rint((new_width - framing.side) / 2);
  const double top = rint((new_height - framing.side) / 2);
  if (!stbir_resize_subpixel(
          pixels, width, height, 0, square, framing.side, framing.side, 0, STBIR_TYPE_UINT8,
          COLOURS, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP, STBIR_EDGE_CLAMP,
          STBIR_FILTER_CATMULLROM, STBIR_FILTER_CATMULLROM, STBIR_COLORSPACE_LINEAR, NULL,
          (float)(new_width / width), (float)(new_height / height), (float)left, (float)top)) {
    fail("cannot resize %s", path);
  }
  stbi_image_free(pixels);
}

tg_tensor *read_picture(tg_device *device, const char *path, struct framing framing) {
  uint8_t *square = resize(NULL, bytes_in(framing), 1);
  read_square(path, framing, square);
  int64_t shape[] = {framing.side, framing.side, COLOURS};
  return tg_wrap(device, TG_UINT8, shape, NULL, 3, square, free, square, NULL);
}

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

/* In order of their names, in an array that is to be freed, like each entry. */
static int list_folder(const char *folder, struct dirent ***entries) {
  int count = scandir(folder, entries, is_visible, alphasort);
  if (count < 0) fail("cannot list %s: %s", folder, strerror(errno));
  return count;
}

static bool names_picture(const char *name) {
  static const char *const endings[] = {".jpg", ".jpeg", ".png", ".bmp", ".gif"};
  const char *ending = strrchr(name, '.');
  for (size_t i = 0; ending && i < sizeof endings / sizeof *endings; ++i) {
    if (strcasecmp(ending, endings[i]) == 0) return true;
  }
  return false;
}

struct collection {
  struct framing framing;
  int64_t count, classes;
  uint8_t *pictures;
  int32_t *labels;
};

static void add_class(struct collection *c, const char *folder) {
  const int64_t before = c->count;
  struct dirent **entries;
  const int count = list_folder(folder, &entries);
  c->pictures = resize(c->pictures, before + count, bytes_in(c->framing));
  c->labels = resize(c->labels, before + count, sizeof *c->labels);
  for (int i = 0; i < count; ++i) {
    char path[PATH_SIZE];
    if (names_picture(join(path, folder, entries[i]->d_name))) {
      read_square(path, c->framing, c->pictures + c->count * bytes_in(c->framing));
      c->labels[c->count++] = (int32_t)c->classes;
    } else {
      fprintf(stderr, "passing over %s, which is not named as a picture\n", path);
    }
    free(entries[i]);
  }
  free(entries);
  if (c->count == before) fail("%s holds no pictures", folder);
  ++c->classes;
}

struct dataset read_dataset(tg_device *device, const char *folder, struct framing framing) {
  struct collection c = {.framing = framing};
  char *names = NULL;
  size_t names_size = 0;
  FILE *name_list = open_memstream(&names, &names_size);
  if (!name_list) fail("out of memory");
  struct dirent **entries;
  const int count = list_folder(folder, &entries);
  for (int i = 0; i < count; ++i) {
    char path[PATH_SIZE];
    struct stat status;
    if (stat(join(path, folder, entries[i]->d_name), &status) == 0 && S_ISDIR(status.st_mode)) {
      if (strpbrk(entries[i]->d_name, "\r\n")) fail("the name of %s has several lines", path);
      add_class(&c, path);
      fprintf(name_list, "%s\n", entries[i]->d_name);
    }
    free(entries[i]);
  }
  free(entries);
  fclose(name_list);
  if (c.classes < 2) fail("%s needs a folder of pictures for each of two or more classes", folder);

  int64_t shape[] = {c.count, framing.side, framing.side, COLOURS};
  struct dataset data = {
      .count = c.count,
      .classes = c.classes,
      .pictures = tg_wrap(device, TG_UINT8, shape, NULL, 4, c.pictures, free, c.pictures, NULL),
      .labels = tg_wrap(device, TG_INT32, shape, NULL, 1, c.labels, free, c.labels, NULL),
      .names = tg_blob_new(names, names_size)};
  free(names);
  return data;
}
