#include "idx.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* A file begins with this plus its number of axes, and then their sizes, as big-endian words. */
enum { UNSIGNED_BYTES = 0x800 };
enum { CHUNK_BYTES = 1 << 22, PATH_BYTES = 4096 };

struct file {
  char path[PATH_BYTES];
  gzFile stream; /* zlib passes an uncompressed file through as it is */
};

__attribute__((noreturn, format(printf, 2, 3))) static void refuse(const char *path,
                                                                   const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "error: %s: ", path);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  _Exit(1); /* not exit, where a leak checker would report the data read so far */
}

static void open_file(struct file *file, const char *folder, const char *part, const char *kind) {
  const char *const endings[] = {"", ".gz"};
  for (int i = 0; i < 2; ++i) {
    int length = snprintf(file->path, PATH_BYTES, "%s/%s-%s%s", folder, part, kind, endings[i]);
    if (length < 0 || length >= PATH_BYTES) refuse(folder, "the path is too long");
    file->stream = gzopen(file->path, "rb");
    if (file->stream) return;
    if (errno != ENOENT) refuse(file->path, "%s", strerror(errno));
  }
  refuse(file->path, "no such file; install dataset-fashion-mnist, or give a folder with --data");
}

/* The number of bytes read, which is less than `size` only at a sound end of the file. */
static size_t read_some(struct file *file, void *out, size_t size) {
  int count = gzread(file->stream, out, (unsigned)size);
  int status = Z_OK;
  gzerror(file->stream, &status);
  if (status == Z_ERRNO) refuse(file->path, "%s", strerror(errno));
  if (status == Z_BUF_ERROR) refuse(file->path, "the file is truncated");
  if (status != Z_OK || count < 0) refuse(file->path, "the compressed data is corrupt");
  return (size_t)count;
}

static void read_all(struct file *file, void *out, size_t size) {
  if (read_some(file, out, size) != size) refuse(file->path, "the file is truncated");
}

static uint32_t read_word(struct file *file) {
  uint8_t bytes[4];
  read_all(file, bytes, sizeof bytes);
  return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

/* Reads the rest and closes the file. Memory grows with the data, as a damaged size may be huge. */
static uint8_t *read_body(struct file *file, size_t size) {
  uint8_t *data = NULL;
  for (size_t done = 0; done < size; done += CHUNK_BYTES) {
    size_t chunk = size - done < CHUNK_BYTES ? size - done : CHUNK_BYTES;
    uint8_t *grown = realloc(data, done + chunk);
    if (!grown) refuse(file->path, "out of memory");
    data = grown;
    read_all(file, data + done, chunk);
  }
  /* Reading on to the end also makes zlib test the checksum. */
  char extra[BUFSIZ];
  size_t surplus = 0;
  for (size_t count; (count = read_some(file, extra, sizeof extra)) > 0;) surplus += count;
  if (surplus > 0) refuse(file->path, "the file is longer than its header says");
  gzclose(file->stream);
  return data;
}

struct dataset read_dataset(const char *folder, const char *part) {
  struct dataset data;
  struct file file;

  open_file(&file, folder, part, "images-idx3-ubyte");
  if (read_word(&file) != UNSIGNED_BYTES + 3) refuse(file.path, "not an IDX file of images");
  uint32_t count = read_word(&file);
  uint32_t rows = read_word(&file);
  uint32_t columns = read_word(&file);
  if (count == 0) refuse(file.path, "it holds no images");
  if (rows != IMAGE_SIDE || columns != IMAGE_SIDE) {
    refuse(file.path, "images are %ux%u, not %dx%d", rows, columns, IMAGE_SIDE, IMAGE_SIDE);
  }
  data.count = count;
  data.images = read_body(&file, (size_t)count * IMAGE_BYTES);

  open_file(&file, folder, part, "labels-idx1-ubyte");
  if (read_word(&file) != UNSIGNED_BYTES + 1) refuse(file.path, "not an IDX file of labels");
  uint32_t labels = read_word(&file);
  if (labels != count) refuse(file.path, "%u labels for %u images", labels, count);
  data.labels = read_body(&file, count);
  for (uint32_t i = 0; i < count; ++i) {
    if (data.labels[i] >= CLASSES) {
      refuse(file.path, "image %u has the label %d, not 0 to %d", i, data.labels[i], CLASSES - 1);
    }
  }
  return data;
}

void free_dataset(struct dataset *data) {
  free(data->images);
  free(data->labels);
}
