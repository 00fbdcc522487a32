#include "format/chrome_trace.h"

#include <unistd.h>

#include "format/json.h"

namespace tg {

std::string chrome_trace(const Timeline& timeline) {
  // The format counts in microseconds, and the clock in nanoseconds.
  using Microseconds = std::chrono::duration<double, std::micro>;
  constexpr int time_digits = 3;
  const JsonDocument document;
  const Json events = document.root().add_array("traceEvents");
  const int64_t process = getpid();
  for (const KernelRun& run : timeline.runs) {
    const Json event = events.add_object();
    event.add_text("name", run.name);
    event.add_text("cat", "kernel");
    event.add_text("ph", "X");
    event.add_decimal("ts", Microseconds(run.start - timeline.start).count(), time_digits);
    event.add_decimal("dur", Microseconds(run.taken).count(), time_digits);
    event.add_integer("pid", process);
    event.add_integer("tid", run.thread);
    const Json details = event.add_object("args");
    details.add_text("device", device_name(run.device));
    details.add_decimal("operations", run.operations, 0);
    details.add_integer("bytes", run.bytes);
    details.add_integer("index", run.index);
  }
  document.root().add_object("otherData").add_integer("dropped", timeline.dropped);
  return document.text();
}

}  // namespace tg
