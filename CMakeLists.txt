cmake_minimum_required(VERSION 3.21)
include(cmake/Version.cmake)
project(libtg VERSION ${tg_version} LANGUAGES C CXX
        DESCRIPTION "Train, compile and ship a model from one small library")

option(TG_BUILD_LLVM "Build the plugin that compiles kernels for the CPU, which needs LLVM" ON)
option(TG_BUILD_TESTS "Build the tests, which need CMocka" OFF)
option(TG_BUILD_FUZZERS "Link the tests' fuzz targets with libFuzzer, which needs Clang" OFF)
option(TG_BUILD_PYTHON "Build the Python package, which needs SWIG" OFF)
option(TG_BUILD_MPI "Build the plugin for groups of processes, if MPI is found" ON)
set(TG_SANITIZE "" CACHE STRING "The sanitizers to build with, as for -fsanitize")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/CompilerIdentity.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE api_sources CONFIGURE_DEPENDS src/api/*.cpp)
file(GLOB_RECURSE plugin_sources CONFIGURE_DEPENDS src/device/llvm/*.cpp)
file(GLOB_RECURSE mpi_sources CONFIGURE_DEPENDS src/device/mpi/*.cpp)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
list(REMOVE_ITEM core_sources ${plugin_sources} ${mpi_sources} ${cli_sources})

# What runs on every call is compiled for speed. The rest, which builds graphs, kernels and files, is
# compiled for size, and takes a third less.
set(hot_sources ${core_sources})
list(FILTER hot_sources INCLUDE REGEX "/src/((base|ir|device|runtime|jit)/.*|api/(handle|jit)\\.cpp)$")
set(cold_sources ${core_sources})
list(REMOVE_ITEM cold_sources ${hot_sources})

# Compiled once, for the library and for the tests that reach inside it.
add_library(tg_objects INTERFACE)
foreach(part hot cold)
  add_library(tg_${part} OBJECT ${${part}_sources})
  target_include_directories(tg_${part} PUBLIC src include)
  target_include_directories(tg_${part} SYSTEM PRIVATE ${TG_PROTOZERO_INCLUDE_DIR})
  target_link_libraries(tg_${part} PUBLIC tg_sanitizers tg_cjson Threads::Threads ${CMAKE_DL_LIBS})
  tg_precompile_standard_headers(tg_${part})
  target_link_libraries(tg_objects INTERFACE tg_${part})
  target_sources(tg_objects INTERFACE $<TARGET_OBJECTS:tg_${part}>)
endforeach()
if(NOT TG_SANITIZE)
  target_compile_options(tg_cold PRIVATE $<$<CONFIG:Release>:-Os>)
endif()
set_source_files_properties(${api_sources} PROPERTIES
  COMPILE_OPTIONS "-include;${PROJECT_SOURCE_DIR}/cmake/exports.h")

add_library(tg SHARED)
add_library(tg::tg ALIAS tg)
target_link_libraries(tg PRIVATE tg_objects)
target_include_directories(tg INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(tg PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
tg_set_up_shared_object(tg)

if(TG_BUILD_LLVM)
  # Never sanitized: LLVM's headers would then poison memory that its library does not unpoison.
  add_library(tg-llvm MODULE ${plugin_sources})
  target_include_directories(tg-llvm PRIVATE src)
  target_link_libraries(tg-llvm PRIVATE tg_llvm_library Threads::Threads)
  tg_set_up_shared_object(tg-llvm)
  # For src/device/llvm/statics.cpp, which must run before the constructors of LLVM.
  target_link_options(tg-llvm PRIVATE LINKER:-z,initfirst)
  add_dependencies(tg tg-llvm)
endif()

if(MPI_C_FOUND)
  add_library(tg-mpi MODULE ${mpi_sources})
  target_include_directories(tg-mpi PRIVATE src)
  # The C interface alone, without the library of C++ classes that mpi.h would otherwise need.
  target_compile_definitions(tg-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(tg-mpi PRIVATE MPI::MPI_C Threads::Threads)
  tg_set_up_shared_object(tg-mpi)
  add_dependencies(tg tg-mpi)
endif()

file(GLOB page_sources CONFIGURE_DEPENDS src/cli/page/*)
add_custom_command(OUTPUT empty_page.cpp DEPENDS ${page_sources} cmake/EmbedPage.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -D SOURCE=${PROJECT_SOURCE_DIR}/src/cli/page -D OUTPUT=empty_page.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake)
add_executable(tg-cli ${cli_sources} empty_page.cpp)
target_include_directories(tg-cli PRIVATE src)
target_link_libraries(tg-cli PRIVATE tg tg_sanitizers tg_cjson)
# The library is beside the command while it is built, and at a fixed distance once installed.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
  OUTPUT_VARIABLE bin_to_lib)
set_target_properties(tg-cli PROPERTIES
  OUTPUT_NAME tg INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}" BUILD_WITH_INSTALL_RPATH ON)

include(cmake/Install.cmake)

if(TG_BUILD_PYTHON)
  add_subdirectory(bindings/python)
endif()

if(TG_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
