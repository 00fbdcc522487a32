# What is installed names no absolute path of its own, so a prefix can be moved.

include(CMakePackageConfigHelpers)

set(pc_modules tg)
if(NOT TG_SANITIZE) # whose objects are large, and link only with the sanitizers' own libraries
  include(${CMAKE_CURRENT_LIST_DIR}/StaticLibrary.cmake)
  install(TARGETS tg_static EXPORT tg ARCHIVE COMPONENT development)
  list(APPEND pc_modules tg-static)
endif()

install(TARGETS tg EXPORT tg LIBRARY COMPONENT runtime NAMELINK_COMPONENT development)
if(TG_BUILD_LLVM)
  install(TARGETS tg-llvm LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT compiler)
endif()
if(TARGET tg-mpi)
  install(TARGETS tg-mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT mpi)
endif()
install(TARGETS tg-cli RUNTIME COMPONENT tools)
install(FILES include/tg.h TYPE INCLUDE COMPONENT development)
install(FILES LICENSE TYPE DOC COMPONENT runtime)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tg)
install(EXPORT tg NAMESPACE tg:: FILE tgConfig.cmake DESTINATION ${package_dir}
  COMPONENT development)
write_basic_package_version_file(tgConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tgConfigVersion.cmake DESTINATION ${package_dir}
  COMPONENT development)

set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${pc_dir} OUTPUT_VARIABLE pc_prefix)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
  OUTPUT_VARIABLE pc_libdir)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
  OUTPUT_VARIABLE pc_includedir)
list(JOIN static_needs " " pc_static_needs)
foreach(module IN LISTS pc_modules)
  configure_file(pkgconfig/${module}.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
    COMPONENT development)
endforeach()

if(PROJECT_IS_TOP_LEVEL AND TG_BUILD_LLVM)
  include(${CMAKE_CURRENT_LIST_DIR}/Packages.cmake)
endif()
