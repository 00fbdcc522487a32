// What the tests of the graph's layer share: building nodes, interpreting them, catching refusals.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "ir/interpreter.h"
#include "ir/node.h"
#include "ir/sym.h"
#include "ir/verify.h"

#include "support/cmocka_cpp.h"

namespace tg::test {

using Values = std::vector<Scalar>;

inline Node make(Op op, DType dtype, Shape shape, Nodes sources = {}, Ints args = {}) {
  return Node({op, dtype, std::move(shape), std::move(sources), std::move(args)});
}

inline Node size_node(int64_t value) { return Sym(value).node(); }

// The `count` elements of a verified graph, given the elements of each Param.
inline Values run(const Node& output, size_t count, const std::vector<Values>& inputs,
                  const Ints& scalars = {}) {
  verify({&output, 1});
  std::vector<std::vector<char>> memory;
  std::vector<const void*> params;
  for (const Values& input : inputs) {
    std::vector<char>& bytes = memory.emplace_back();
    for (const Scalar& value : input) {
      bytes.resize(bytes.size() + size_of(value.dtype));
      value.store(&bytes[bytes.size() - size_of(value.dtype)]);
    }
    params.push_back(bytes.data());
  }
  const size_t width = size_of(output.dtype());
  std::vector<char> bytes(count * width);
  void* const result = bytes.data();
  interpret({&output, 1}, params, scalars, {&result, 1});
  Values values;
  for (size_t i = 0; i < count; ++i)
    values.push_back(Scalar::load(output.dtype(), &bytes[i * width]));
  return values;
}

template <class Action>
void assert_refuses(Code code, const char* part, const Action& action) {
  std::string message = "no error";
  try {
    action();
  } catch (const Error& error) {
    message = error.what();
    if (error.code() == code && message.find(part) != std::string::npos) return;
  }
  fail_msg("expected error %d with \"%s\", got: %s", static_cast<int>(code), part, message.c_str());
}

}  // namespace tg::test
