# Each fuzz_NAME.cpp is a libFuzzer target that sees the library's insides. It may have a dictionary,
# NAME.dict, and starting inputs in seeds/NAME.

add_custom_target(fuzzers)

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz_*.cpp)
foreach(source IN LISTS fuzz_sources)
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE tg_objects)
  target_link_options(${program} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${program})
endforeach()

target_sources(fuzz_npy PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/npy.cpp)
