# `cpack` makes a tarball of each install component, and a .deb where Debian's tools are at hand.

set(CPACK_GENERATOR TGZ)
find_program(TG_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(TG_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_VENDOR "The libtg authors")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR} CACHE STRING "The maintainer of the packages")
set(CPACK_PACKAGE_FILE_NAME libtg-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git(/|$)" "^${PROJECT_SOURCE_DIR}/build")
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageKinds.cmake)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

# After the description come the dependencies that dpkg-shlibdeps can't see.
function(tg_describe_package component name section description)
  string(TOUPPER ${component} key)
  list(JOIN ARGN ", " depends)
  set(CPACK_COMPONENTS_ALL ${CPACK_COMPONENTS_ALL} ${component} PARENT_SCOPE)
  set(CPACK_DEBIAN_${key}_PACKAGE_NAME ${name} PARENT_SCOPE)
  set(CPACK_DEBIAN_${key}_PACKAGE_SECTION ${section} PARENT_SCOPE)
  set(CPACK_DEBIAN_${key}_PACKAGE_DEPENDS ${depends} PARENT_SCOPE)
  set(CPACK_DEBIAN_${key}_DESCRIPTION ${description} PARENT_SCOPE)
endfunction()

set(runtime libtg${PROJECT_VERSION_MAJOR})
set(same "(= ${PROJECT_VERSION})")
tg_describe_package(runtime ${runtime} libs
  "The library. By itself it runs models that were saved with their machine code.")
tg_describe_package(compiler libtg-llvm libs
  "The plugin that compiles kernels with LLVM." "${runtime} ${same}")
if(TARGET tg-mpi)
  tg_describe_package(mpi libtg-mpi libs
    "The plugin that lets processes train together through MPI." "${runtime} ${same}")
endif()
tg_describe_package(development libtg-dev libdevel
  "The header, the static library, and the files for pkg-config and CMake." "${runtime} ${same}"
  libcjson-dev libstdc++-dev)
tg_describe_package(tools libtg-tools utils
  "The tg command, which inspects, runs, compiles and converts files." "${runtime} ${same}")
# apt installs what is recommended, so the runtime only suggests LLVM.
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS libtg-llvm)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_RECOMMENDS libtg-llvm)
set(CPACK_DEBIAN_TOOLS_PACKAGE_RECOMMENDS libtg-llvm)

# CPack can make these, but only for every component at once, and the plugin has no SONAME.
set(control ${PROJECT_BINARY_DIR}/debian)
file(WRITE ${control}/shlibs "libtg ${PROJECT_VERSION_MAJOR} ${runtime} (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)

include(CPack)
