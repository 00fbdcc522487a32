// Runs variants of one kernel on made-up data of their own, so that no tensor changes.
#pragma once

#include <span>

#include "runtime/execution/program.h"

namespace tg {

class Testbed {
 public:
  // The variants must give the results of `reference`. `scalars` are the function's.
  Testbed(Context& context, const Step& step, const Program& reference,
          std::span<const int64_t> scalars);

  // False if the kernel refused all the data that was tried, as an index out of range.
  bool usable() const { return usable_; }
  // Within the rounding of a sum taken in another order.
  bool agrees(const Program& variant);
  // Of one run, at best.
  double seconds(const Program& program);

 private:
  enum class Data : uint8_t { Signed, Positive };

  void fill(size_t buffers);
  bool run(const Program& program, int times);
  std::vector<std::byte> contents(size_t buffer) const;

  Context& context_;
  const Step& step_;
  Backend& backend_;
  std::vector<DType> dtypes_;
  std::vector<BufferPtr> buffers_;
  Ints args_;
  Data data_ = Data::Signed;
  bool usable_ = false;
  std::vector<std::vector<std::byte>> expected_;  // for each written buffer
};

}  // namespace tg
