# cloche-guest, and the recipes that a node runs on first use.

file(GLOB_RECURSE recipes CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} images/* kernel/*)
foreach(file IN LISTS recipes)
  configure_file(${file} ${CLOCHE_SUPPORT_DIR}/${file} COPYONLY)
endforeach()

# The parts that need no sandbox around them, and so have unit tests.
add_library(cloche-guest-names STATIC daemon/egress/names.cc)
target_link_libraries(cloche-guest-names PUBLIC cloche-base)

add_library(cloche-guest-parts STATIC
  daemon/files/globs.cc daemon/files/passages.cc daemon/files/pattern.cc daemon/jobs/log.cc)
target_link_libraries(cloche-guest-parts PUBLIC cloche-guest-names cloche-layers)

# The sanitizers cannot be linked statically.
if(CLOCHE_SANITIZE)
  return()
endif()

add_executable(cloche-guest
  daemon/account.cc daemon/boot_container.cc daemon/boot_namespace.cc daemon/boot_vm.cc
  daemon/child.cc daemon/confinement.cc daemon/devices.cc daemon/exec.cc daemon/hang_ups.cc
  daemon/hello.cc daemon/host_stream.cc daemon/init.cc daemon/launch.cc daemon/main.cc
  daemon/offspring.cc daemon/own_files.cc daemon/port.cc daemon/root.cc daemon/snapshots.cc
  daemon/usage.cc daemon/worker.cc
  daemon/egress/outlet.cc daemon/egress/redirect.cc
  daemon/files/direct_io.cc daemon/files/entries.cc daemon/files/files.cc daemon/files/search.cc
  daemon/files/transfer.cc daemon/files/watch.cc
  daemon/jobs/process.cc daemon/jobs/registry.cc daemon/jobs/session.cc daemon/jobs/shell_script.cc
  daemon/jobs/supervisor.cc)
target_link_libraries(cloche-guest PRIVATE cloche-guest-parts cloche-mux cloche-tree)
foreach(name protobuf-lite re2 archive)
  find_library(static_${name} lib${name}.a REQUIRED)
  target_link_libraries(cloche-guest PRIVATE ${static_${name}})
endforeach()
target_link_options(cloche-guest PRIVATE -static -s)
add_dependencies(cloche-runtime cloche-guest)
