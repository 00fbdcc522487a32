# Each fuzz_NAME.cpp is a libFuzzer target that sees the library's insides. It may have a dictionary,
# NAME.dict, and starting inputs in seeds/NAME. A build without libFuzzer replays those as a test.

add_library(tg_fuzz_description OBJECT description.cpp)
target_include_directories(tg_fuzz_description PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tg_fuzz_description PUBLIC tg_sanitizers tg_cjson)

# Not optimised, since it takes longer to compile than to run. Nor is its coverage of any interest.
file(GLOB call_sources CONFIGURE_DEPENDS calls/*.cpp)
add_library(tg_fuzz_calls STATIC ${call_sources})
target_link_libraries(tg_fuzz_calls PUBLIC tg_fuzz_description)
target_compile_definitions(tg_fuzz_calls PRIVATE TG_TEST_SOURCES="${PROJECT_SOURCE_DIR}/tests")
set_source_files_properties(${call_sources} PROPERTIES COMPILE_OPTIONS
  "-O0;$<$<BOOL:${TG_BUILD_FUZZERS}>:-fno-sanitize=fuzzer-no-link>")
target_link_libraries(fuzz_test_calls PRIVATE tg_fuzz_calls)

add_library(tg_fuzz_replay OBJECT replay.cpp)
target_link_libraries(tg_fuzz_replay PRIVATE tg_sanitizers)

add_custom_target(fuzzers)

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz_*.cpp)
foreach(source IN LISTS fuzz_sources)
  cmake_path(GET source STEM program)
  string(REPLACE fuzz_ "" name ${program})
  set(seeds ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE tg_objects)
  add_dependencies(${program} tg)
  add_dependencies(fuzzers ${program})
  if(TG_BUILD_FUZZERS)
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
    continue()
  endif()
  target_link_libraries(${program} PRIVATE tg_fuzz_replay)
  if(EXISTS ${seeds})
    add_test(NAME fuzz/${name} COMMAND ${program} ${seeds} ${PROJECT_SOURCE_DIR}/tests/format/fixtures)
    set_tests_properties(fuzz/${name} PROPERTIES TIMEOUT ${timeout_seconds})
  else()
    set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()

target_link_libraries(fuzz_api PRIVATE tg_fuzz_calls)
target_link_libraries(fuzz_tg PRIVATE tg_fuzz_description)
target_sources(fuzz_npy PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/npy.cpp)
