// LLVM's static objects. exit() would destroy them under the threads that are still compiling, and
// before the host's own exit handlers, which may want a kernel. So they are never destroyed.
#pragma once

namespace tg::plugin {

// Whether LLVM came into the process with this plugin. If not, it is the host's, and what it built
// before now is destroyed at exit as usual.
bool owns_llvm();

// From now on, the static objects that LLVM builds on this thread last for ever.
void keep_statics_of_this_thread();

}  // namespace tg::plugin
