#include "runtime/execution/testbed.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>

#include "base/checked.h"
#include "base/hash.h"
#include "ir/traverse.h"
#include "ir/variable.h"

namespace tg {
namespace {

using Bytes = std::vector<std::byte>;

// The data repeats after this many elements: a prime, so that no stride hides a wrong index.
constexpr size_t period = 8191;
constexpr int timed_samples = 5;
// Short kernels run several times in a sample, so that the clock and a GPU's wait count for little.
constexpr double least_sample_seconds = 100e-6;
constexpr double most_runs_in_sample = 200;

std::vector<DType> buffer_dtypes(const Step& step) {
  std::vector<DType> dtypes(step.buffers.size(), DType::UInt8);
  for (const Node& node : topological_order(step.kernel.stores)) {
    if (node.op() != Op::Load && node.op() != Op::Store) continue;
    // Higher numbers are the kernel's own scratch memory.
    if (node.arg(0) >= std::ssize(dtypes)) continue;
    dtypes[node.arg(0)] = (node.op() == Op::Load ? node : node.source(0)).dtype();
  }
  return dtypes;
}

// Floats in [-1, 1) with integers 0 and 1; or else floats in [0.5, 1.5) with integers that are 0,
// and so in range as any index.
Bytes made_up(DType dtype, size_t bytes, uint64_t seed, bool positive) {
  const size_t width = size_of(dtype);
  Bytes data(bytes);
  const size_t distinct = std::min(bytes / width, period);
  for (size_t i = 0; i < distinct; ++i) {
    const double unit = std::ldexp(hash_mix(hash_mix(seed, i), i) >> 40, -24);
    const double number = is_float(dtype) ? (positive ? unit + 0.5 : 2 * unit - 1)
                                          : (positive ? 0 : std::round(unit));
    Scalar::from_double(dtype, number).store(&data[i * width]);
  }
  for (size_t at = period * width; at < bytes; at += period * width) {
    std::memcpy(&data[at], data.data(), std::min(period * width, bytes - at));
  }
  return data;
}

std::vector<double> floats_in(DType dtype, const Bytes& bytes) {
  std::vector<double> numbers(is_float(dtype) ? bytes.size() / size_of(dtype) : 0);
  for (size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = Scalar::load(dtype, &bytes[i * size_of(dtype)]).to_double();
  }
  return numbers;
}

// As a share of the largest result: what a reordered sum may change, or one step of a half type.
double tolerance_of(DType dtype) {
  switch (dtype) {
    case DType::BFloat16: return 0x1p-7;
    case DType::Float16: return 0x1p-10;
    case DType::Float32: return 1e-5;
    default: return 1e-13;
  }
}

bool are_close(DType dtype, const Bytes& given, const Bytes& expected) {
  if (given == expected) return true;
  if (!is_float(dtype)) return false;
  const std::vector<double> wanted = floats_in(dtype, expected);
  double scale = 0;
  for (const double number : wanted) {
    if (std::isfinite(number)) scale = std::max(scale, std::abs(number));
  }
  return std::ranges::equal(floats_in(dtype, given), wanted, [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           std::abs(a - b) <= scale * tolerance_of(dtype);
  });
}

}  // namespace

Testbed::Testbed(Context& context, const Step& step, const Program& reference,
                 std::span<const int64_t> scalars)
    : context_(context),
      step_(step),
      backend_(context.backend(step.buffers[0].device)),
      dtypes_(buffer_dtypes(step)) {
  for (const Memory& memory : step.buffers) {
    buffers_.push_back(context.allocate(evaluate(memory.bytes, scalars), memory.device));
    args_.push_back(reinterpret_cast<intptr_t>(buffers_.back()->data()));
  }
  for (const int64_t scalar : step.scalars) args_.push_back(scalars[scalar]);
  // Signs show the most faults, but a root of a negative number gives NaN, which shows none.
  for (const Data data : {Data::Signed, Data::Positive}) {
    data_ = data;
    fill(buffers_.size());
    usable_ = run(reference, 1);
    expected_.clear();
    bool has_nan = false;
    for (size_t i = 0; i < step.written; ++i) {
      has_nan |= std::ranges::any_of(floats_in(dtypes_[i], expected_.emplace_back(contents(i))),
                                     [](double number) { return std::isnan(number); });
    }
    if (usable_ && !has_nan) return;
  }
}

bool Testbed::agrees(const Program& variant) {
  // A kernel may add to what is there, and one that skips a store must not find it done.
  fill(step_.written);
  if (!run(variant, 1)) return false;
  for (size_t i = 0; i < step_.written; ++i) {
    if (!are_close(dtypes_[i], contents(i), expected_[i])) return false;
  }
  return true;
}

double Testbed::seconds(const Program& program) {
  double best = HUGE_VAL;
  int times = 1;
  for (int sample = 0; sample < timed_samples; ++sample) {
    const auto start = std::chrono::steady_clock::now();
    run(program, times);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count() / times);
    times = static_cast<int>(std::clamp(least_sample_seconds / best, 1.0, most_runs_in_sample));
  }
  return best;
}

void Testbed::fill(size_t buffers) {
  for (size_t i = 0; i < buffers; ++i) {
    const Buffer& buffer = *buffers_[i];
    const Bytes data = made_up(dtypes_[i], buffer.bytes(), i, data_ == Data::Positive);
    copy_bytes(buffer.memory(), buffer.data(), nullptr, data.data(), buffer.bytes());
  }
}

bool Testbed::run(const Program& program, int times) {
  const BufferPtr scratch = context_.allocate(
      checked_mul(program.scratch_bytes, backend_.workers()), step_.buffers[0].device);
  bool in_range = true;
  for (int i = 0; i < times; ++i) in_range &= program.run(backend_, args_, scratch->data());
  backend_.wait();
  return in_range;
}

Bytes Testbed::contents(size_t buffer) const {
  const Buffer& source = *buffers_[buffer];
  Bytes bytes(source.bytes());
  copy_bytes(nullptr, bytes.data(), source.memory(), source.data(), source.bytes());
  return bytes;
}

}  // namespace tg
