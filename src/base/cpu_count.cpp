#include "base/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <string_view>
#include <vector>

#include "base/checked.h"
#include "base/launcher.h"
#include "base/parsing.h"
#include "base/system_file.h"
#include "base/thread_pool.h"

namespace tg {
namespace {

using Fields = std::vector<std::string_view>;

bool lists_cpu(std::string_view controllers) {
  return std::ranges::count(split(controllers, ','), "cpu") != 0;
}

// 0 if the text does not begin with a number, as with "max".
int64_t leading_number(std::string_view text) {
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// INT_MAX for a group without a quota.
int quota_in(const std::string& folder, bool version2) {
  const std::string text = version2 ? read_system_file(folder + "/cpu.max")
                                    : read_system_file(folder + "/cpu.cfs_quota_us") + " " +
                                          read_system_file(folder + "/cpu.cfs_period_us");
  const Fields fields = split(text, ' ');
  if (fields.size() != 2) return INT_MAX;
  const int64_t quota = leading_number(fields[0]);
  const int64_t period = leading_number(fields[1]);
  if (quota <= 0 || period <= 0) return INT_MAX;
  return static_cast<int>(std::min<int64_t>(ceil_div(quota, period), INT_MAX));
}

// Each line of /proc/self/cgroup is "id:controllers:path". Version 2 names no controllers.
std::string_view own_group(std::string_view groups, bool version2) {
  for (const std::string_view line : split(groups, '\n')) {
    const Fields fields = split(line, ':');
    if (fields.size() < 3 || !(version2 ? fields[1].empty() : lists_cpu(fields[1]))) continue;
    return line.substr(fields[0].size() + fields[1].size() + 2);
  }
  return {};
}

// A line of /proc/self/mountinfo is "id parent device subtree folder ... - type source options".
int quota_under_mount(const std::string& root, std::string_view line, std::string_view groups) {
  const Fields fields = split(line, ' ');
  constexpr size_t fewest_fields = 10;
  if (fields.size() < fewest_fields) return INT_MAX;
  const std::string_view type = fields[fields.size() - 3];
  const bool version2 = type == "cgroup2";
  if (!version2 && !(type == "cgroup" && lists_cpu(fields.back()))) return INT_MAX;

  // A container's mount shows only a subtree, whose path is then not part of the folder's name.
  const std::string_view subtree = fields[3] == "/" ? "" : fields[3];
  std::string_view group = own_group(groups, version2);
  if (!group.starts_with(subtree)) return INT_MAX;
  group.remove_prefix(subtree.size());

  std::string folder = concat(root, fields[4]);
  int limit = quota_in(folder, version2);
  for (const std::string_view name : split(group, '/')) {
    if (name.empty()) continue;
    folder += concat('/', name);
    limit = std::min(limit, quota_in(folder, version2));
  }
  return limit;
}

int cpus_in_affinity_mask() {
  // The call fails if the mask is shorter than the kernel's, which has at most 8192 bits.
  cpu_set_t mask[8192 / CPU_SETSIZE];
  if (sched_getaffinity(0, sizeof mask, mask) == 0) return CPU_COUNT_S(sizeof mask, mask);
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

}  // namespace

std::optional<int> cgroup_cpu_limit(const std::string& root) {
  const std::string groups = read_system_file(root + "/proc/self/cgroup");
  const std::string mounts = read_system_file(root + "/proc/self/mountinfo");
  int limit = INT_MAX;
  for (const std::string_view line : split(mounts, '\n')) {
    limit = std::min(limit, quota_under_mount(root, line, groups));
  }
  return limit == INT_MAX ? std::nullopt : std::optional(limit);
}

int available_cpus() {
  const int own = cpus_in_affinity_mask();
  // A launcher may bind several ranks to one socket, or none to anything.
  const int pool = is_bound_by_launcher() ? static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) : own;
  const int shared = std::min(pool, cgroup_cpu_limit("").value_or(INT_MAX));
  return std::max(1, std::min(own, shared / ranks_on_this_machine()));
}

}  // namespace tg
