// What a page tells of kernels: their times and their code. What can't be had becomes a note.
#pragma once

#include "cli/page.h"

namespace tg::cli {

// In the order in which they run.
using Programs = std::vector<tg_program*>;

void add_times(Page& page, const Programs& programs, tg_context* context, const Call& call);
// After the times, which say whose code matters most.
void add_code(Page& page, const Programs& programs);

}  // namespace tg::cli
