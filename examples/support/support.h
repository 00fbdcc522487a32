/* What the examples on published weights share: errors, files and options. A function that fails
 * says why on stderr and exits, with status 2 for a mistake on the command line, and otherwise 1.
 */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <cjson/cJSON.h>
#include <tg.h>

enum { PATH_SIZE = 4096 };

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);
__attribute__((noreturn, format(printf, 1, 2))) void refuse(const char *format, ...);
/* An error travels through the handles that are made from it, so few calls need this. */
void check(tg_error *error);
/* As realloc, for `count` items. */
void *resize(void *items, size_t count, size_t item_size);

/* Writes "folder/name" to `path`, and returns that. */
const char *join(char path[PATH_SIZE], const char *folder, const char *name);
bool exists(const char *folder, const char *name);
/* The bytes of a file, or of stdin for "-", followed by a zero. `size` may be NULL. */
char *read_file(const char *path, size_t *size);
/* Splits text in place at its line ends, Windows' too. Returns an array to free. */
char **split_lines(char *text, size_t *count);

cJSON *read_json(const char *folder, const char *name);
/* An object's member, or `otherwise` if it is absent or null. Refuses one of another type. */
double json_number(const cJSON *object, const char *key, double otherwise);
bool json_flag(const cJSON *object, const char *key, bool otherwise);
const char *json_text(const cJSON *object, const char *key, const char *otherwise);
/* The same for a whole number from 1 to 2^24. */
int json_size(const cJSON *object, const char *key, int otherwise);

/* The value of a command-line option, which must lie in [min, max]. */
double parse_number(const char *option, const char *text, double min, double max);
int parse_integer(const char *option, const char *text, int min, int max);
/* The value of --weights. */
tg_dtype parse_weights(const char *name);

/* The float32 tensor of a name that is formatted as by printf. */
__attribute__((format(printf, 2, 3))) tg_tensor *weight_named(tg_dict *weights, const char *format,
                                                              ...);
/* Whether a handle holds no error. */
bool is_good(void *handle);
double seconds_now(void);

#endif
