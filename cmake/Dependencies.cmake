# The outside libraries, as the imported targets tg_cjson and tg_llvm_library.

find_package(Threads REQUIRED)

# For C libraries whose CMake packages not every distribution ships.
function(tg_import_library name header package)
  string(TOUPPER "TG_${name}" variable)
  find_path(${variable}_INCLUDE_DIR ${header})
  find_library(${variable}_LIBRARY ${name})
  if(NOT ${variable}_INCLUDE_DIR OR NOT ${variable}_LIBRARY)
    message(FATAL_ERROR "Cannot find ${header} and lib${name}. On Debian, install ${package}.")
  endif()
  add_library(tg_${name} UNKNOWN IMPORTED)
  set_target_properties(tg_${name} PROPERTIES
    IMPORTED_LOCATION ${${variable}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${variable}_INCLUDE_DIR})
endfunction()

tg_import_library(cjson cjson/cJSON.h libcjson-dev)

# It is only headers, so libtg.so does not need it.
find_path(TG_PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
if(NOT TG_PROTOZERO_INCLUDE_DIR)
  message(FATAL_ERROR "Cannot find protozero/pbf_reader.hpp. On Debian, install libprotozero-dev.")
endif()

if(TG_BUILD_MPI)
  find_package(MPI 3.0 COMPONENTS C)
endif()

if(NOT TG_BUILD_LLVM)
  return()
endif()

# Through llvm-config, since LLVM's CMake package can't be asked for "this version or later".
set(llvm_advice "On Debian, install llvm-19-dev; elsewhere set TG_LLVM_CONFIG to its llvm-config.")
find_program(TG_LLVM_CONFIG
  NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22 llvm-config
  DOC "The llvm-config of LLVM 19 or later")

function(tg_ask_llvm variable)
  execute_process(COMMAND ${TG_LLVM_CONFIG} ${ARGN}
    OUTPUT_VARIABLE answer RESULT_VARIABLE status OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    unset(TG_LLVM_CONFIG CACHE)
    message(FATAL_ERROR "Cannot find LLVM 19 or later with its shared library. ${llvm_advice}")
  endif()
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

tg_ask_llvm(llvm_version --version)
tg_ask_llvm(llvm_headers --includedir)
if(llvm_version VERSION_LESS 19 OR NOT EXISTS ${llvm_headers}/llvm/IR/Module.h)
  unset(TG_LLVM_CONFIG CACHE) # so that the next run looks again
  message(FATAL_ERROR
    "Found LLVM ${llvm_version}, but libtg needs 19 or later, with headers. ${llvm_advice}")
endif()
set(TG_LLVM_FILE "" CACHE FILEPATH "libLLVM, if not llvm-config's, as when cross-compiling")
set(llvm_library ${TG_LLVM_FILE})
if(NOT llvm_library)
  tg_ask_llvm(llvm_library --link-shared --libfiles)
endif()
# Debian's is a link that belongs to the development package, which the plugin must not need.
file(REAL_PATH ${llvm_library} llvm_library)
tg_ask_llvm(llvm_has_rtti --has-rtti)
message(STATUS "LLVM ${llvm_version}: ${llvm_library}")

add_library(tg_llvm_library SHARED IMPORTED)
set_target_properties(tg_llvm_library PROPERTIES
  IMPORTED_LOCATION ${llvm_library} INTERFACE_INCLUDE_DIRECTORIES ${llvm_headers})
if(NOT llvm_has_rtti)
  target_compile_options(tg_llvm_library INTERFACE -fno-rtti)
endif()
