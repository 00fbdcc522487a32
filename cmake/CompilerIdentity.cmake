# Gives the disk cache a name for the kernel compiler: LLVM's version, and a hash of the sources that
# decide what machine code a loop tree becomes. Editing one of them configures the build again.

file(GLOB identity_files CONFIGURE_DEPENDS
  src/device/llvm/*.cpp src/device/llvm/*.h src/codegen/loop_tree.h src/ir/dtype.h src/ir/op.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${identity_files})

set(identity_hash "")
foreach(file IN LISTS identity_files)
  file(SHA256 ${file} file_hash)
  string(SHA256 identity_hash "${identity_hash}${file_hash}")
endforeach()

set_source_files_properties(src/device/cpu/cpu_backend.cpp PROPERTIES
  COMPILE_DEFINITIONS "TG_COMPILER_IDENTITY=\"${llvm_version}-${identity_hash}\"")
