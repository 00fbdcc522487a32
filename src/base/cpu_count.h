// The part of available_cpus that reads control groups.
#pragma once

#include <optional>
#include <string>

namespace tg {

// The tightest CPU quota of this process's cgroups and their ancestors, in CPUs, rounded up.
// `root` is put in front of every path that is read.
std::optional<int> cgroup_cpu_limit(const std::string& root);

}  // namespace tg
