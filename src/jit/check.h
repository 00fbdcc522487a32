// Checks a snapshot that came from a file, so that no replay of it can leave its buffers.
#pragma once

#include "jit/snapshot.h"

namespace tg {

// Its functions have passed the verifier. Throws Code::Format. Also works out which outputs may
// take an input's memory, which a file has no say in.
void check_snapshot(Snapshot& snapshot);

}  // namespace tg
