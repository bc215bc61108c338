# cloche-guest, and the recipes that a node runs on first use.

file(GLOB_RECURSE recipes CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} images/* kernel/*)
foreach(file IN LISTS recipes)
  configure_file(${file} ${CLOCHE_SUPPORT_DIR}/${file} COPYONLY)
endforeach()

# The sanitizers cannot be linked statically.
if(CLOCHE_SANITIZE)
  return()
endif()

find_library(PROTOBUF_LITE_ARCHIVE libprotobuf-lite.a REQUIRED)

add_executable(cloche-guest
  daemon/account.cc daemon/boot_namespace.cc daemon/boot_vm.cc daemon/exec.cc
  daemon/hello.cc daemon/host_stream.cc daemon/init.cc daemon/launch.cc daemon/main.cc
  daemon/root.cc daemon/transfer.cc daemon/worker.cc)
target_link_libraries(cloche-guest PRIVATE cloche-guest-proto cloche-mux ${PROTOBUF_LITE_ARCHIVE})
target_link_options(cloche-guest PRIVATE -static -s)
add_dependencies(cloche-runtime cloche-guest)
