# Read by cpack once for each kind of package.

if(NOT CPACK_GENERATOR STREQUAL DEB)
  # The same top folder in each tarball, so that they unpack into one prefix.
  set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)
endif()
