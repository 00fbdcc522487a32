# Each test_*.c is a program that sees only tg.h and the shared library. Each test_*.cpp sees the
# library's insides. tests/ir/test_rules.cpp is the test ir/test_rules, and the program
# ir_test_rules.

tg_import_library(cmocka cmocka.h libcmocka-dev)

# Far above what a test needs, so that only a hang reaches it.
set(timeout_seconds 300)
if(TG_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL Debug)
  set(timeout_seconds 900)
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(tg_test_support OBJECT ${support_sources})
target_include_directories(tg_test_support PUBLIC .)
target_compile_definitions(tg_test_support PUBLIC TG_TEST_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(tg_test_support PUBLIC tg tg_sanitizers tg_cmocka tg_cjson m Threads::Threads)

# The tests that ThreadSanitizer runs, which have the label "threads".
set(threaded "thread|api/test_profile|base/test_recycle|test_llvm_plugin|runtime/test_compiling")
add_custom_target(thread_tests)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  test_*.c test_*.cpp)
foreach(source IN LISTS test_sources)
  string(REGEX REPLACE "\\.(c|cpp)$" "" name ${source})
  string(REPLACE "/" "_" program ${name})
  add_executable(${program} ${source})
  if(source MATCHES "\\.c$")
    target_link_libraries(${program} PRIVATE tg_test_support)
  else()
    target_include_directories(${program} PRIVATE .)
    target_compile_definitions(${program} PRIVATE TG_TEST_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")
    target_link_libraries(${program} PRIVATE tg_objects tg_cmocka)
    add_dependencies(${program} tg)
  endif()
  # These need a GPU, so only the stages devices and cuda build and run them.
  if(name MATCHES /gpu/)
    set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON)
    continue()
  endif()
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${timeout_seconds} ENVIRONMENT TG_CACHE=off)
  if(name MATCHES "${threaded}")
    set_tests_properties(${name} PROPERTIES LABELS threads)
    add_dependencies(thread_tests ${program})
  endif()
endforeach()

# These need several ranks, so tests/mpi/check_mpi.py runs them, and CTest does not.
if(TARGET tg-mpi)
  add_custom_target(mpi_tests DEPENDS train_test_collectives train_test_data_parallel)
  foreach(name faults lifetime)
    add_executable(mpi_${name} EXCLUDE_FROM_ALL mpi/${name}.c)
    target_link_libraries(mpi_${name} PRIVATE tg_test_support)
    add_dependencies(mpi_tests mpi_${name})
  endforeach()
  target_link_libraries(mpi_lifetime PRIVATE MPI::MPI_C)
endif()

target_compile_definitions(guest_test_exit_threads PRIVATE
  TG_LLVM_LIBRARY="$<$<TARGET_EXISTS:tg-llvm>:$<TARGET_FILE:tg_llvm_library>>")

# Not linked with libtg, which it opens itself.
add_executable(guest_dlopen_host guest/dlopen_host.c)
target_include_directories(guest_dlopen_host PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(guest_dlopen_host PRIVATE tg_sanitizers tg_cmocka ${CMAKE_DL_LIBS})
add_dependencies(guest_dlopen_host tg)
add_test(NAME guest/dlopen_host COMMAND guest_dlopen_host $<TARGET_FILE:tg>)

target_sources(format_test_bad_files PRIVATE format/draft.c)
target_sources(format_test_limits PRIVATE format/draft.c)
target_sources(scale_test_growth PRIVATE
  scale/cuts.c scale/graphs.c scale/growth.c scale/huge.c scale/lists.c)
add_dependencies(cli_test_command tg-cli)

# The library's calls to these functions go to faults/injection.cpp, which can make them fail.
file(STRINGS faults/injection.cpp wrappers REGEX "^WRAP\\(")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS faults/injection.cpp)
string(REGEX MATCHALL "WRAP\\([a-z_]+" wrappers "${wrappers}")
list(TRANSFORM wrappers REPLACE "WRAP\\(" "LINKER:--wrap=")
target_link_options(faults_test_injected PRIVATE ${wrappers})
target_compile_definitions(faults_test_injected PRIVATE TG_TEST_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")
target_sources(faults_test_injected PRIVATE
  faults/injection.cpp faults/scenario.cpp faults/trial.cpp faults/world.cpp)

add_subdirectory(fuzz)

set(TG_CUDA_INCLUDE_DIRS "" CACHE STRING "The folders of cuda.h and nvrtc.h, for the mock driver")
if(TG_CUDA_INCLUDE_DIRS)
  add_subdirectory(device/drivers EXCLUDE_FROM_ALL)
endif()
