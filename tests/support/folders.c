#define _GNU_SOURCE
#include "support/folders.h"

#include <ftw.h>

#include "support/testing.h"

enum { most_open_folders = 8 };

static int remove_one(const char* path, UNUSED const struct stat* status, UNUSED int kind,
                      UNUSED struct FTW* place) {
  return remove(path);
}

static void remove_tree(void* path) {
  nftw(path, remove_one, most_open_folders, FTW_DEPTH | FTW_PHYS);
}

const char* new_folder(void) {
  const char* parent = getenv("TMPDIR");
  char* path = mkdtemp((char*)text("%s/tg-test-XXXXXX", parent ? parent : P_tmpdir));
  assert_non_null(path);
  defer(remove_tree, path);
  return path;
}
