// The functions that a step calls directly, each with a recipe for its arguments.
#pragma once

#include <span>
#include <type_traits>
#include <utility>
#include <variant>

#include "fuzz/calls/session.h"

namespace fuzz {

using Argument = std::variant<int64_t, double, void*>;

// A function of tg.h, whatever its parameters.
struct Function {
  enum class Gives : uint8_t { Error, Handle, Answer };

  template <class Result, class... Parameters>
  Function(const char* own_name, Result (*function)(Parameters...))
      : name(own_name),
        parameters(sizeof...(Parameters)),
        gives(std::is_same_v<Result, tg_error*> ? Gives::Error
              : std::is_pointer_v<Result> && !std::is_const_v<std::remove_pointer_t<Result>>
                  ? Gives::Handle
                  : Gives::Answer),
        address_(reinterpret_cast<Address>(function)),
        invoke_(invoke<Result, Parameters...>) {}

  // The handle or the error, and null for any other result.
  void* operator()(std::span<const Argument> arguments) const {
    return invoke_(address_, arguments.data());
  }

  const char* name;
  size_t parameters;
  Gives gives;

 private:
  using Address = void (*)();

  // A recipe that does not fit its function throws here.
  template <class T>
  static T convert(const Argument& argument) {
    if constexpr (std::is_pointer_v<T>) {
      return static_cast<T>(std::get<void*>(argument));
    } else {
      return static_cast<T>(
          std::get<std::conditional_t<std::is_same_v<T, double>, double, int64_t>>(argument));
    }
  }

  template <class Result, class... Parameters>
  static void* invoke(Address address, const Argument* arguments) {
    const auto function = reinterpret_cast<Result (*)(Parameters...)>(address);
    const Result result = [&]<size_t... I>(std::index_sequence<I...>) {
      return function(convert<Parameters>(arguments[I])...);
    }(std::index_sequence_for<Parameters...>());
    if constexpr (std::is_convertible_v<Result, void*>) return result;
    static_cast<void>(result);
    return nullptr;
  }

  Address address_;
  void* (*invoke_)(Address, const Argument*);
};

struct Row {
  // A word for each argument, or for an array with its length; arguments.cpp says what they mean.
  std::string_view recipe;
  std::vector<Function> functions;
  // For the word `options`, blank-separated KEY=VALUE|VALUE, where the values N, X, L, B and D
  // stand for an integer, a number, a list, a switch and a dtype. For `text`, choices between ";".
  std::string_view choices = {};
  // The kind of handle that it gives, where other recipes need one.
  std::string_view makes = {};
};

const std::vector<Row>& table();

std::string options_from(Dice& dice, std::string_view choices);
void call(Session& s, const Row& row, const Function& function);

}  // namespace fuzz
