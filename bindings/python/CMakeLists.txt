# The Python package. PYTHONPATH=BUILD/python uses it where it is built, and the install component
# "python" is what a wheel holds beside the Python sources.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(SWIG 4.1 REQUIRED)

set(interfaces ${PROJECT_SOURCE_DIR}/bindings/swig)
set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/wrapper.cpp)
add_custom_command(OUTPUT ${wrapper}
  COMMAND ${SWIG_EXECUTABLE} -python -c++ -noproxy -module _native -Werror
          -I${PROJECT_SOURCE_DIR}/include -o ${wrapper} ${interfaces}/tg.i
  DEPENDS ${interfaces}/tg.i ${interfaces}/python.i ${interfaces}/python_lists.i
          ${PROJECT_SOURCE_DIR}/include/tg.h
  VERBATIM)
# The wrapper is large and only passes arguments on, and its warnings are SWIG's.
set_source_files_properties(${wrapper} PROPERTIES COMPILE_OPTIONS "-Og;-w")

file(GLOB native_sources CONFIGURE_DEPENDS native/*.cpp)
Python_add_library(tg-python MODULE WITH_SOABI ${wrapper} ${native_sources})
target_include_directories(tg-python PRIVATE .)
target_link_libraries(tg-python PRIVATE tg)
# The newer kind of run path would hide the interpreter's own. Under conda that leads to a later
# libstdc++, without which PyTorch can't be imported afterwards.
target_link_options(tg-python PRIVATE LINKER:--disable-new-dtags)

set(package ${PROJECT_BINARY_DIR}/python/libtg)
set_target_properties(tg-python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
if(NOT SKBUILD) # outside a wheel, the library stays where it was built
  set_property(TARGET tg-python APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../../bin")
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/libtg libtg/*)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/libtg/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

install(TARGETS tg-python LIBRARY DESTINATION libtg COMPONENT python EXCLUDE_FROM_ALL)
if(TG_BUILD_LLVM)
  install(TARGETS tg-llvm LIBRARY DESTINATION libtg COMPONENT python EXCLUDE_FROM_ALL)
endif()
if(TARGET tg-mpi)
  install(TARGETS tg-mpi LIBRARY DESTINATION libtg COMPONENT python EXCLUDE_FROM_ALL)
endif()
# A wheel has no links, so the library goes in once, under the name that the module asks for.
install(PROGRAMS $<TARGET_FILE:tg> DESTINATION libtg RENAME $<TARGET_SONAME_FILE_NAME:tg>
  COMPONENT python EXCLUDE_FROM_ALL)
