# libtg.a holds one object. Of many, a linker would take only those that are referred to, and so
# drop the composites, which register themselves.

set(prelinked ${PROJECT_BINARY_DIR}/tg_prelinked.o)
set(objects $<TARGET_OBJECTS:tg_hot> $<TARGET_OBJECTS:tg_cold>)
add_custom_command(OUTPUT ${prelinked}
  COMMAND ${CMAKE_COMMAND} -DLINKER=${CMAKE_LINKER} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY}
          -DOUTPUT=${prelinked} "-DOBJECTS=${objects}"
          -P ${CMAKE_CURRENT_LIST_DIR}/Prelink.cmake
  DEPENDS tg_hot tg_cold ${objects} ${CMAKE_CURRENT_LIST_DIR}/Prelink.cmake
  VERBATIM)

add_library(tg_static STATIC ${prelinked})
add_library(tg::tg_static ALIAS tg_static)
set_target_properties(tg_static PROPERTIES OUTPUT_NAME tg LINKER_LANGUAGE C)
target_include_directories(tg_static INTERFACE $<TARGET_PROPERTY:tg,INTERFACE_INCLUDE_DIRECTORIES>)
add_dependencies(tg tg_static) # so that building tg and the command is enough to install

# What a C compiler does not link by itself.
set(static_needs ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM static_needs ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
list(APPEND static_needs cjson pthread ${CMAKE_DL_LIBS})
list(TRANSFORM static_needs PREPEND -l)
cmake_path(GET TG_CJSON_LIBRARY PARENT_PATH cjson_dir)
if(NOT cjson_dir IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  list(PREPEND static_needs -L${cjson_dir} -Wl,-rpath,${cjson_dir})
endif()
target_link_libraries(tg_static INTERFACE ${static_needs})
# CMake makes this the run path of a program until that is installed, and the plugin is found there.
target_link_directories(tg_static INTERFACE
  $<BUILD_INTERFACE:${CMAKE_LIBRARY_OUTPUT_DIRECTORY}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_LIBDIR}>)
