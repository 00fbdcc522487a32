# What tests the GPU back ends against their makers' headers. In bin/mock, stand-ins for NVIDIA's
# driver and NVRTC run CUDA kernels on the host.

foreach(name cuda nvrtc)
  add_library(mock_${name} SHARED)
  target_include_directories(mock_${name} SYSTEM PRIVATE ${TG_CUDA_INCLUDE_DIRS})
  target_link_libraries(mock_${name} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(mock_${name} PROPERTIES OUTPUT_NAME ${name} CXX_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/mock)
  target_compile_options(mock_${name} PRIVATE -O1)
endforeach()
target_sources(mock_cuda PRIVATE mock_cuda.cpp mock_launches.cpp)
set_target_properties(mock_cuda PROPERTIES SOVERSION 1)
target_sources(mock_nvrtc PRIVATE mock_nvrtc.cpp)
set_target_properties(mock_nvrtc PROPERTIES SOVERSION 12)
target_compile_definitions(mock_nvrtc PRIVATE
  HOST_COMPILER="${CMAKE_CXX_COMPILER}" HEADERS="${CMAKE_CURRENT_SOURCE_DIR}"
  REAL_NVRTC="$<TARGET_FILE:real_nvrtc>")

foreach(name check_declarations real_nvrtc)
  add_executable(${name} ${name}.cpp)
  target_include_directories(${name} SYSTEM PRIVATE ${TG_CUDA_INCLUDE_DIRS})
  target_link_libraries(${name} PRIVATE tg_objects)
endforeach()

add_custom_target(mock_drivers DEPENDS mock_cuda mock_nvrtc check_declarations real_nvrtc)
