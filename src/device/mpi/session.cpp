#include "device/mpi/session.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

#include "base/error.h"

namespace tg::mpi {
namespace {

constinit std::recursive_mutex mutex;
pid_t process = 0;  // that began the session; a forked child has no part in it
bool owned = false;
void (*last_words)() = nullptr;

bool is(int (*question)(int*)) {
  int answer = 0;
  check(question(&answer));
  return answer != 0;
}

// A host's own MPI takes the place of the plugin's, whose handles would mean nothing to it.
void check_library() {
#ifdef OPEN_MPI
  // Room for any library's MPI_MAX_LIBRARY_VERSION_STRING.
  char name[1 << 14] = {};
  int length = 0;
  check(MPI_Get_library_version(name, &length));
  const std::string_view text = name;
  if (!text.starts_with("Open MPI")) {
    fail(Code::Unsupported, "the plugin was built for Open MPI, but the process uses ",
         text.substr(0, text.find('\n')));
  }
#endif
}

// After a failure MPI is left running, which tells mpirun to end the other ranks.
void at_exit(int status, void* /*unused*/) {
  try {
    if (status == 0) end_session();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell
  }
}

void initialise() {
  // Open MPI takes these to print stack traces.
  constexpr int signals[] = {SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
  struct sigaction actions[std::size(signals)];
  for (size_t i = 0; i < std::size(signals); ++i) sigaction(signals[i], nullptr, &actions[i]);
  int level = 0;
  const int code = MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
  for (size_t i = 0; i < std::size(signals); ++i) sigaction(signals[i], &actions[i], nullptr);
  check(code);
  owned = true;
  on_exit(at_exit, nullptr);
  for (MPI_Comm predefined : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
    check(MPI_Comm_set_errhandler(predefined, MPI_ERRORS_RETURN));
  }
}

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, while all of MPI still works.
int on_finalize(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
  const std::lock_guard lock(mutex);
  try {
    last_words();
  } catch (...) {  // NOLINT(bugprone-empty-catch): an error would abort the host's MPI_Finalize
  }
  return MPI_SUCCESS;
}

}  // namespace

void check(int code) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(code, text, &length);
  fail(Code::Io, "MPI failed: ", static_cast<const char*>(text));
}

Access::Access() : lock_(mutex) {
  if (process != getpid()) fail(Code::Io, "a forked process can't use its parent's MPI");
  if (is(MPI_Finalized)) fail(Code::Io, "MPI has been finalised, and can't be started again");
  int level = 0;
  check(MPI_Query_thread(&level));
  if (level < MPI_THREAD_SERIALIZED && !is(MPI_Is_thread_main)) {
    fail(Code::Io, "only the thread that initialised MPI may use it: ask MPI_Init_thread for ",
         "MPI_THREAD_SERIALIZED");
  }
}

bool start_session(bool initialises, void (*before_end)()) {
  const std::lock_guard lock(mutex);
  if (last_words != nullptr) return true;
  // This stays true after MPI_Finalize.
  const bool initialised = is(MPI_Initialized);
  if (!initialised && !initialises) return false;
  check_library();
  process = getpid();
  if (!initialised) initialise();
  const Access access;
  int key = 0;
  check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr));
  check(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr));
  last_words = before_end;
  return true;
}

void end_session() {
  if (process != getpid()) return;
  const std::lock_guard lock(mutex);
  if (owned && !is(MPI_Finalized)) check(MPI_Finalize());
}

}  // namespace tg::mpi
