# What reads a script's needs, which has unit tests.
add_library(cloche-python-needs STATIC metadata.cc needs.cc requirement.cc versions.cc)
target_link_libraries(cloche-python-needs PUBLIC cloche-api PRIVATE PkgConfig::toml)
cloche_add_schema(cloche-python-needs config cloche::python)

add_executable(cloche-tar tar_main.cc)
target_link_libraries(cloche-tar PRIVATE cloche-tree LibArchive::LibArchive)

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/guest guest/*.py)
list(TRANSFORM modules PREPEND guest/ OUTPUT_VARIABLE module_paths)
add_custom_command(
  OUTPUT ${CLOCHE_SUPPORT_DIR}/python.tar
  COMMAND ${CMAKE_COMMAND} -E tar cf ${CLOCHE_SUPPORT_DIR}/python.tar ${modules}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/guest
  DEPENDS ${module_paths}
  VERBATIM)

cloche_add_plugin(python
  SOURCES builder.cc cells.cc environments.cc kernel.cc layers.cc output_files.cc python.cc
          runner.cc scripts.cc shelves.cc ${CLOCHE_SUPPORT_DIR}/python.tar
  LIBRARIES cloche-python-needs cloche-tools
  SCHEMAS messages NAMESPACE cloche::python)
add_dependencies(cloche-plugin-python cloche-tar)
