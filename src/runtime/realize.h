// Computing lazy values now.
#pragma once

#include <span>

#include "runtime/execution/executable.h"
#include "runtime/value.h"

namespace tg {

// Gives each value a buffer. Others on the way keep theirs if that saves work later.
void realize(Context& context, const Values& values, const Token* token = nullptr);

// Realizes the values in row-major order, and returns their buffers. While the caller holds one,
// nothing overwrites it, unless it is a user's own memory.
std::vector<BufferPtr> buffers_of(Context& context, const Values& values,
                                  const Token* token = nullptr);

// What realize would run, and the scalars that it would pass.
struct Preview {
  std::shared_ptr<Executable> executable;
  Ints scalars;
  Values stored;
  bool reads_in_order = true;
};
Preview preview(Context& context, const Values& values);

}  // namespace tg
