#include "base/launcher.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

namespace tg {
namespace {

int number_in(const char* variable) {
  int number = 0;
  if (const char* text = secure_getenv(variable)) {
    std::from_chars(text, text + std::strlen(text), number);
  }
  return number;
}

}  // namespace

bool is_one_of_several() {
  if (const int size = number_in("OMPI_COMM_WORLD_SIZE"); size > 0) return size > 1;
  // Launchers that speak PMIx, such as Slurm's srun, tell the size only to MPI itself.
  return number_in("PMI_SIZE") > 1 || secure_getenv("PMIX_RANK") != nullptr;
}

int ranks_on_this_machine() { return std::max(1, number_in("OMPI_COMM_WORLD_LOCAL_SIZE")); }

bool is_bound_by_launcher() { return number_in("OMPI_MCA_orte_bound_at_launch") != 0; }

}  // namespace tg
