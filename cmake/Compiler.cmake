# How every target is compiled and linked.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# So that a cJSON or an LLVM outside the system's folders is still found after installing.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# The plugin is looked for beside the file that holds the core, be it the library or a test.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Contraction would make constant folding and the interpreter round differently on each CPU. The hot
# loops are generated at run time, so -O3 would buy only a larger library and a slower build.
add_compile_options(-Wall -Wextra -ffp-contract=off $<$<CONFIG:Release>:-O2>)
# libstdc++ 12's stable_sort calls a function that it deprecates, and Clang blames the caller. GCC
# still reports any use of our own.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

# In `c ? f({a, g()}) : b`, if g throws, GCC 12 ends the list's storage and then destroys the copy of
# `a` in it. This keeps a temporary's storage until its function returns. GCC's ASan refuses the
# option and reports such unwinding as a use after scope, so the preset `asan` uses Clang.
if(NOT TG_SANITIZE MATCHES address)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fstack-reuse=named_vars>)
endif()

add_library(tg_sanitizers INTERFACE)
if(TG_SANITIZE)
  # GCC takes twice as long over instrumented code at -O1.
  target_compile_options(tg_sanitizers INTERFACE
    -fsanitize=${TG_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -Og -g1)
  target_compile_definitions(tg_sanitizers INTERFACE _GLIBCXX_ASSERTIONS TG_SANITIZED)
  # A program in C must bring the runtime for the library's C++ too.
  target_link_options(tg_sanitizers INTERFACE
    -fsanitize=${TG_SANITIZE} $<$<LINK_LANG_AND_ID:C,Clang>:-fsanitize-link-c++-runtime$<SEMICOLON>-lstdc++>)
endif()

find_program(TG_CCACHE ccache)
if(TG_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this setting ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${TG_CCACHE})
  set(CMAKE_C_COMPILER_LAUNCHER ${TG_CCACHE})
endif()

# Parsing these is a large part of compiling a short file.
function(tg_precompile_standard_headers target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <atomic> <charconv> <cmath> <functional> <map> <memory> <mutex> <optional>
    <span> <string> <unordered_map> <unordered_set> <vector>)
  target_compile_options(${target} PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

# Exports tg_* alone: hidden visibility would leave the standard library's templates showing.
function(tg_set_up_shared_object target)
  set(script ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  # Otherwise the run path is padded with an empty entry, which means the working directory.
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${script} BUILD_WITH_INSTALL_RPATH ON)
  # nodelete, because worker threads and handles may outlive a host's dlclose.
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:-z,nodelete)
  if(NOT TG_SANITIZE) # clang leaves a sanitizer's symbols for the program to define
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
endfunction()
