// Between handles' objects and a file's table of objects.
#pragma once

#include "api/objects.h"
#include "format/objects.h"

namespace tg::api {

// The root and all that it holds, each once. Refuses a kind that can't be saved.
format::Objects to_table(const ObjectPtr& root);
// The root.
ObjectPtr from_table(const format::Objects& table);

}  // namespace tg::api
