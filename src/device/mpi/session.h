// The life of MPI in this process, which either the host or the plugin began.
#pragma once

#include <mpi.h>

#include <mutex>

namespace tg::mpi {

// Throws MPI's own words for a code other than MPI_SUCCESS.
void check(int code);

// Lets this thread call MPI for as long as it lives. Throws if MPI has been finalised, or if its
// host allows only another thread. Never wait for another rank under one: that rank may be waiting
// for another of this process's threads.
class Access {
 public:
  Access();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
};

// Whether MPI is running, once it has been initialised if that is allowed and needed. MPI_Finalize
// will call `before_end` first.
bool start_session(bool initialises, void (*before_end)());

// Does nothing unless start_session initialised MPI, and it is still running.
void end_session();

}  // namespace tg::mpi
