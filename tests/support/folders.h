// Folders for tests to write in.
#pragma once

// An empty folder, which is removed with all that it holds when the scope ends.
const char* new_folder(void);
