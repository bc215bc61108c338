# The benchmark uses this too, for its baselines.
add_library(cloche-vm-parts STATIC
  boot_line.cc qemu/command.cc qemu/memory_copy.cc qemu/vhost_vsock.cc)
target_link_libraries(cloche-vm-parts PUBLIC cloche-snapshot)
cloche_add_schema(cloche-vm-parts vm cloche::microvm)

# What reads a VMM's answers and files, which unit tests do without one.
add_library(cloche-vmm-readers STATIC vm_files.cc firecracker/saved_files.cc qemu/qmp.cc)
target_link_libraries(cloche-vmm-readers PUBLIC cloche-jails cloche-vm-parts)
cloche_add_schema(cloche-vmm-readers qemu/qmp cloche::microvm)

cloche_add_plugin(microvm
  SOURCES
    accelerator.cc capture.cc golden.cc host_identity.cc kernel.cc microvm.cc origin.cc
    snapshots.cc starts.cc vmm_jail.cc
    firecracker/board.cc firecracker/control.cc firecracker/driver.cc
    qemu/control.cc qemu/driver.cc qemu/snapshot.cc
  LIBRARIES cloche-crypto cloche-net cloche-vmm-readers
  SCHEMAS config NAMESPACE cloche::microvm)
cloche_add_schema(cloche-plugin-microvm firecracker/api cloche::microvm::firecracker)

if(NOT CLOCHE_SANITIZE)
  add_library(cloche-qemu-shim MODULE qemu/private_memory.c)
  set_target_properties(cloche-qemu-shim PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CLOCHE_SUPPORT_DIR})
endif()
