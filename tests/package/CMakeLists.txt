# A user's project, which scripts/test builds against an installed libtg.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

find_package(tg 0.1 REQUIRED)
add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE tg::tg)
