# What takes a client's bytes apart without I/O, for unit tests and fuzzing.
add_library(cloche-e2b-multipart STATIC multipart.cc)
target_link_libraries(cloche-e2b-multipart PUBLIC cloche-base)

# The code interpreter's modules build on those of the python tool. Every user must be able to read
# them, whatever the umask of whoever checked them out.
file(GLOB sources CONFIGURE_DEPENDS guest/*.py ${PROJECT_SOURCE_DIR}/plugins/tools/python/guest/*.py)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME module)
  configure_file(${source} guest/${module} COPYONLY NO_SOURCE_PERMISSIONS)
  list(APPEND modules ${module})
endforeach()
list(TRANSFORM modules PREPEND ${CMAKE_CURRENT_BINARY_DIR}/guest/ OUTPUT_VARIABLE module_paths)
add_custom_command(
  OUTPUT ${CLOCHE_SUPPORT_DIR}/e2b.tar
  COMMAND ${CMAKE_COMMAND} -E tar cf ${CLOCHE_SUPPORT_DIR}/e2b.tar ${modules}
  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/guest
  DEPENDS ${module_paths}
  VERBATIM)

cloche_add_plugin(e2b
  SOURCES accounts.cc bodies.cc box.cc control.cc creation.cc e2b.cc entries.cc errors.cc
          filesystem.cc folder_watch.cc input.cc interpreter.cc leases.cc lifecycle.cc listing.cc
          metrics.cc network.cc ownership.cc pages.cc ports.cc processes.cc records.cc request.cc
          rpc.cc signatures.cc snapshots.cc templates.cc tokens.cc traffic.cc transfer.cc
          watchers.cc ${CLOCHE_SUPPORT_DIR}/e2b.tar
  LIBRARIES cloche-connect cloche-crypto cloche-e2b-multipart cloche-http-listener cloche-inflate
            cloche-tools
  SCHEMAS config control errors filesystem interpreter process NAMESPACE cloche::e2b)
