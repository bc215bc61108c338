# The benchmark uses this too, for its bare QEMU.
add_library(cloche-qemu-command STATIC boot_line.cc qemu/command.cc qemu/vhost_vsock.cc)
target_link_libraries(cloche-qemu-command PUBLIC cloche-json)
cloche_add_schema(cloche-qemu-command vm cloche::microvm)

cloche_add_plugin(microvm
  SOURCES accelerator.cc golden.cc host_identity.cc kernel.cc microvm.cc qemu/driver.cc qemu/qmp.cc
  LIBRARIES cloche-crypto cloche-jails cloche-qemu-command
  CONFIG_NAMESPACE cloche::microvm)
cloche_add_schema(cloche-plugin-microvm qemu/qmp cloche::microvm)

if(NOT CLOCHE_SANITIZE)
  add_library(cloche-qemu-shim MODULE qemu/read_only_memory.c)
  set_target_properties(cloche-qemu-shim PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CLOCHE_SUPPORT_DIR})
endif()
