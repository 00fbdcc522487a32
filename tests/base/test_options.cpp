#include <cstdlib>
#include <limits>

#include "base/error.h"
#include "base/options.h"

#include "support/cmocka_cpp.h"

using namespace tg;

namespace {

Options parse(const std::string& text) { return Options(text.c_str(), {"size", "mode"}); }

template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.code() == Code::Argument ? error.what() : "another code";
  }
  return "no error";
}

#define assert_refused(expression, message) \
  assert_string_equal(refusal([&] { expression; }).c_str(), std::string(message).c_str())

void absent_keys_give_the_fallbacks(void**) {
  for (const char* text : {static_cast<const char*>(nullptr), "", " \t\n"}) {
    const Options options(text, {"size"});
    assert_false(options.has("size"));
    assert_true(options.text("size", "none") == "none");
    assert_true(options.flag("size", true));
    assert_int_equal(options.integer("size", 7, 0, 9), 7);
    assert_int_equal(options.bytes("size", 7), 7);
    assert_true(options.number("size", 0.5, 0, 1) == 0.5);
    assert_true(options.integers("size", 0, 9).empty());
    assert_int_equal(options.choice("size", {"a", "b"}), 0);
  }
}

void any_blanks_separate_options(void**) {
  const Options options = parse("  mode=a=b\t\nsize=-3 ");
  assert_true(options.text("mode", "") == "a=b");
  assert_int_equal(options.integer("size", 0, -3, 3), -3);
}

void bad_syntax_is_refused(void**) {
  assert_refused(parse("siz=1"), "unknown option \"siz\": the options are size, mode");
  assert_refused(parse("=1"), "unknown option \"=1\": the options are size, mode");
  assert_refused(Options("a=1", {}), "unknown option \"a\": there are no options here");
  assert_refused(parse("size=1 size=1"), "option size is given twice");
  for (const char* text : {"size", "size=", "size = 1"}) {
    assert_refused(parse(text), "option size has no value: write size=VALUE, without spaces");
  }
}

void text_holds_any_byte_but_zero(void**) {
  assert_true(parse("mode=my%20folder/100%25%2c%C3%a9").text("mode", "") == "my folder/100%,é");
  const std::vector<std::string> items = {"a,b", "", " "};
  assert_true(parse("mode=a%2Cb,,%20").texts("mode") == items);
  for (const char* bad : {"%", "a%2", "%zz", "%-1", "%00"}) {
    assert_refused(parse(concat("mode=", bad)).text("mode", ""),
                   concat("option mode must be text in which each % starts a code from %01 to %FF ",
                          "(%25 for itself), not \"", bad, "\""));
  }
  assert_refused(parse("mode=my folder"),
                 "unknown option \"folder\": the options are size, mode; in a value, write %20 for "
                 "a blank");
}

void the_environment_is_taken_as_it_is(void**) {
  setenv("TG_TEST_TEXT", "100% a%20b", 1);
  Options options = parse("");
  options.default_from_environment("mode", "TG_TEST_TEXT");
  assert_true(options.text("mode", "") == "100% a%20b");
}

void flags_take_six_words(void**) {
  for (const char* word : {"1", "on", "true"}) {
    assert_true(parse(concat("mode=", word)).flag("mode", false));
  }
  for (const char* word : {"0", "off", "false"}) {
    assert_false(parse(concat("mode=", word)).flag("mode", true));
  }
  assert_refused(parse("mode=2").flag("mode", true),
                 "option mode must be one of 1, on, true, 0, off, false, not \"2\"");
}

void integers_are_whole_and_in_range(void**) {
  assert_true(parse("size=-9223372036854775808").integer("size", 0, INT64_MIN, 0) == INT64_MIN);
  for (const char* bad : {"0", "9", "1.0", "1x", "0x1", "-", "18446744073709551617"}) {
    assert_refused(parse(concat("size=", bad)).integer("size", 1, 1, 8),
                   concat("option size must be an integer from 1 to 8, not \"", bad, "\""));
  }
  assert_refused(parse("size=0").integer("size", 1, 1, INT64_MAX),
                 "option size must be an integer of at least 1, not \"0\"");
}

void byte_counts_take_a_unit(void**) {
  assert_int_equal(parse("size=0").bytes("size", 1), 0);
  assert_int_equal(parse("size=3K").bytes("size", 1), 3 << 10);
  assert_int_equal(parse("size=3M").bytes("size", 1), 3 << 20);
  assert_int_equal(parse("size=8589934591G").bytes("size", 1), int64_t{8589934591} << 30);
  for (const char* bad : {"8589934592G", "-1", "K", "1.5G", "1KK", "1T"}) {
    assert_refused(parse(concat("size=", bad)).bytes("size", 1),
                   concat("option size must be a whole number of bytes below 2^63, which may end "
                          "in K, M or G, not \"",
                          bad, "\""));
  }
}

void numbers_are_finite_and_in_range(void**) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  assert_true(parse("size=1e-8").number("size", 0, 0, 1) == 1e-8);
  assert_true(parse("size=.5").number("size", 0, 0, 1) == 0.5);
  for (const char* bad : {"nan", "inf", "1e999", "-0.1", "0,5", "1e"}) {
    assert_refused(parse(concat("size=", bad)).number("size", 0, 0, infinity),
                   concat("option size must be a finite number of at least 0, not \"", bad, "\""));
  }
}

void lists_are_separated_by_commas(void**) {
  assert_true(parse("size=2").integers("size", -1, 9) == std::vector<int64_t>{2});
  assert_true((parse("size=2,-1,9").integers("size", -1, 9) == std::vector<int64_t>{2, -1, 9}));
  for (const char* bad : {"1,", ",1", "1,,2", "1,10", "1;2"}) {
    assert_refused(
        parse(concat("size=", bad)).integers("size", 0, 9),
        concat("option size must be integers from 0 to 9, separated by commas, not \"", bad, "\""));
  }
}

void a_choice_is_its_position(void**) {
  assert_int_equal(parse("mode=sum").choice("mode", {"mean", "sum"}), 1);
  assert_refused(parse("mode=Sum").choice("mode", {"mean", "sum"}),
                 "option mode must be one of mean, sum, not \"Sum\"");
}

void the_environment_fills_in_absent_keys(void**) {
  const auto size = [](const char* text, const char* value) {
    setenv("TG_TEST_SIZE", value, 1);
    Options options = parse(text);
    options.default_from_environment("size", "TG_TEST_SIZE");
    unsetenv("TG_TEST_SIZE");
    return options.integer("size", 1, 1, 8);
  };
  assert_int_equal(size("", "4"), 4);
  assert_int_equal(size("", ""), 1);
  assert_int_equal(size("size=2", "junk"), 2);
  assert_refused(size("", "junk"),
                 "environment variable TG_TEST_SIZE must be an integer from 1 to 8, not \"junk\"");
}

void quoted_text_is_short_and_printable(void**) {
  assert_refused(parse(std::string(100000, 'x')), concat("unknown option \"", std::string(48, 'x'),
                                                         "...\": the options are size, mode"));
  assert_refused(parse("mode=\xff\x1b").choice("mode", {"a"}),
                 "option mode must be one of a, not \"\\xff\\x1b\"");
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(absent_keys_give_the_fallbacks),
      cmocka_unit_test(any_blanks_separate_options),
      cmocka_unit_test(bad_syntax_is_refused),
      cmocka_unit_test(text_holds_any_byte_but_zero),
      cmocka_unit_test(the_environment_is_taken_as_it_is),
      cmocka_unit_test(flags_take_six_words),
      cmocka_unit_test(integers_are_whole_and_in_range),
      cmocka_unit_test(byte_counts_take_a_unit),
      cmocka_unit_test(numbers_are_finite_and_in_range),
      cmocka_unit_test(lists_are_separated_by_commas),
      cmocka_unit_test(a_choice_is_its_position),
      cmocka_unit_test(the_environment_fills_in_absent_keys),
      cmocka_unit_test(quoted_text_is_short_and_printable),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
