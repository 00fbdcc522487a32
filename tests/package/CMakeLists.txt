# A user's project, which scripts/test builds against an installed libtg.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

find_package(tg 1.0 REQUIRED)
foreach(program consumer exchange)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE tg::tg)
  add_executable(${program}-static ${program}.c)
  target_link_libraries(${program}-static PRIVATE tg::tg_static)
endforeach()
