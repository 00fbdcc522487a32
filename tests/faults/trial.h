// One step of the scenario with one fault, in a process of its own.
#pragma once

#include <functional>
#include <string>

#include "faults/injection.h"
#include "faults/scenario.h"

namespace tg::faults {

// What a step does when nothing fails.
struct Expected {
  Digest before;
  Digest after;
  Holdings at_end;  // once every handle has been released
};

// Runs `work` in a child process, and gives what it returns. Throws if it throws, crashes or hangs.
std::string in_child(const std::function<std::string()>& work);

// Takes the step in this process, and throws if it fails.
void take(const Step& step, World& world);

// The rest leave this process as it was.
std::vector<Chance> chances_in(const Step& step, World& world);
Expected rehearse(const Step& step, World& world);
// Whether the step succeeded in spite of the fault. Throws if it did anything wrong.
bool absorbs(const Step& step, World& world, const Expected& expected, const Fault& fault);

}  // namespace tg::faults
