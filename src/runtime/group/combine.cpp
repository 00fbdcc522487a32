#include "runtime/group/combine.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "ir/half.h"

namespace tg {
namespace {

// Two such blocks stay in the first cache.
using Block = std::array<double, 1024>;

Op reduction_of(Exchange exchange) {
  if (exchange == Exchange::Max) return Op::Max;
  return exchange == Exchange::Min ? Op::Min : Op::Add;
}

// Users' memory need not be aligned.
template <class T>
T element(const std::byte* data, size_t index) {
  T value;
  std::memcpy(&value, data + index * sizeof value, sizeof value);
  return value;
}

template <class T>
void set_element(std::byte* data, size_t index, T value) {
  std::memcpy(data + index * sizeof value, &value, sizeof value);
}

void widen(DType dtype, const std::byte* data, std::span<double> wide) {
  if (dtype == DType::Float32) {
    for (size_t i = 0; i < wide.size(); ++i) wide[i] = element<float>(data, i);
  } else if (is_half(dtype)) {
    for (size_t i = 0; i < wide.size(); ++i) wide[i] = from_half(dtype, element<uint16_t>(data, i));
  } else {
    for (size_t i = 0; i < wide.size(); ++i) {
      wide[i] = Scalar::load(dtype, data + i * size_of(dtype)).to_double();
    }
  }
}

void narrow(DType dtype, std::span<const double> wide, std::byte* data) {
  if (dtype == DType::Float32) {
    for (size_t i = 0; i < wide.size(); ++i) set_element(data, i, static_cast<float>(wide[i]));
  } else if (is_half(dtype)) {
    for (size_t i = 0; i < wide.size(); ++i) {
      set_element(data, i, to_half(dtype, static_cast<float>(wide[i])));
    }
  } else {
    std::memcpy(data, wide.data(), wide.size_bytes());
  }
}

void fold(Op reduction, std::span<double> totals, const Block& terms) {
  if (reduction == Op::Add) {
    for (size_t i = 0; i < totals.size(); ++i) totals[i] += terms[i];
    return;
  }
  for (size_t i = 0; i < totals.size(); ++i) {
    const bool wins = reduction == Op::Max ? terms[i] > totals[i] : terms[i] < totals[i];
    if (wins || std::isnan(terms[i])) totals[i] = terms[i];
  }
}

void combine_integers(Op reduction, DType dtype, std::span<const std::byte* const> parts,
                      int64_t count, std::byte* result) {
  for (int64_t at = 0; at < count * size_of(dtype); at += size_of(dtype)) {
    Scalar total = Scalar::load(dtype, parts[0] + at);
    for (const std::byte* part : parts.subspan(1)) {
      total = evaluate(reduction, dtype, std::array{total, Scalar::load(dtype, part + at)});
    }
    total.store(result + at);
  }
}

}  // namespace

void combine(const Collective& collective, DType dtype, std::span<const std::byte* const> parts,
             int64_t count, std::byte* result) {
  const Op reduction = reduction_of(collective.exchange);
  const DType result_dtype = collective.result_dtype(dtype);
  if (!is_float(result_dtype)) return combine_integers(reduction, dtype, parts, count, result);
  Block block;
  Block terms;
  for (int64_t first = 0; first < count; first += std::ssize(block)) {
    const std::span totals = std::span(block).first(std::min(count - first, std::ssize(block)));
    widen(dtype, parts[0] + first * size_of(dtype), totals);
    for (const std::byte* part : parts.subspan(1)) {
      widen(dtype, part + first * size_of(dtype), std::span(terms).first(totals.size()));
      fold(reduction, totals, terms);
    }
    if (collective.exchange == Exchange::Mean) {
      for (double& total : totals) total /= static_cast<double>(parts.size());
    }
    narrow(result_dtype, totals, result + first * size_of(result_dtype));
  }
}

}  // namespace tg
