# What is installed names no absolute path of its own, so a prefix can be moved.

include(CMakePackageConfigHelpers)

install(TARGETS tg EXPORT tg)
install(TARGETS tg-llvm LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS tg-cli)
install(FILES include/tg.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tg)
install(EXPORT tg NAMESPACE tg:: FILE tgConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(tgConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tgConfigVersion.cmake DESTINATION ${package_dir})

set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${pc_dir} OUTPUT_VARIABLE pc_prefix)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
  OUTPUT_VARIABLE pc_libdir)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
  OUTPUT_VARIABLE pc_includedir)
configure_file(pkgconfig/tg.pc.in tg.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tg.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
