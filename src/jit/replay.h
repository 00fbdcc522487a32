// A compiled recording, and one call of it.
#pragma once

#include <mutex>

#include "jit/binding.h"
#include "runtime/execution/native.h"
#include "runtime/execution/search.h"
#include "runtime/plan.h"

namespace tg {

struct ReplayOptions {
  bool reuse_outputs = false;
  bool prune = false;
  SearchOptions search = {};
};

class Replay {
 public:
  // `variables` are the values at which to tune.
  Replay(ContextPtr context, Recording recording, ReplayOptions options, const Ints& variables,
         const Token* token);
  // From a file. It draws from the stream in `random`, which is null only if it needs none.
  Replay(ContextPtr context, Recording recording, ReplayOptions options, StoredCode code,
         SlotPtr random);
  ~Replay();
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  const Executable& executable() const { return *executable_; }
  const StoredCode& stored_code() const { return stored_code_; }
  const Recording& recording() const { return recording_; }
  bool writes() const { return writes_; }
  size_t collectives() const { return collectives_; }
  size_t kernel_count() const { return executable_->schedule().steps.size(); }
  // With each variable at its greatest.
  std::shared_ptr<Plan> plan() const;

  // Delivers the outputs if the verdict is Done. Otherwise, and on failure, nothing has changed.
  Verdict run(const ReplayCall& call);

 private:
  class Call;
  Replay(ContextPtr context, Recording recording, ReplayOptions options);
  Ints greatest_scalars() const;

  // The prologue's results, and the versions of what it read.
  struct Hoisted {
    std::vector<uint64_t> versions;
    std::vector<BufferPtr> buffers;
  };

  ContextPtr context_;
  Recording recording_;
  ReplayOptions options_;
  std::shared_ptr<Executable> executable_;
  bool writes_ = false;  // so calls take turns
  bool changes_marks_ = false;
  size_t collectives_ = 0;
  StoredCode stored_code_;
  SlotPtr random_;  // null for the context's stream

  // Owned. The last call's lists keep their room, so that the next call allocates less.
  std::atomic<Call*> spare_call_ = nullptr;
  std::mutex mutex_;
  std::shared_ptr<const Hoisted> hoisted_;
  std::vector<std::weak_ptr<Slot>> last_outputs_;  // under the context's run_mutex
};

}  // namespace tg
