// What mpirun, or another launcher of MPI programs, tells a process through its environment.
#pragma once

namespace tg {

// Whether the process was started as one of several.
bool is_one_of_several();
// The processes of its job on this machine; 1 if that is not told.
int ranks_on_this_machine();
// Whether the launcher has narrowed its affinity mask.
bool is_bound_by_launcher();

}  // namespace tg
