add_library(cloche-cli-output STATIC output.cc)
target_link_libraries(cloche-cli-output PUBLIC cloche-base)

add_library(cloche-cli-flags STATIC flags.cc)
target_link_libraries(cloche-cli-flags PUBLIC cloche-cli-output cloche-client)

add_executable(cloche main.cc node.cc run.cc sandboxes.cc)
target_link_libraries(cloche PRIVATE cloche-cli-flags CLI11::CLI11)
target_compile_definitions(cloche PRIVATE CLOCHE_VERSION="${PROJECT_VERSION}")
set_target_properties(cloche PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(cloche-runtime cloche)

# It runs once, and CLI11 takes long to optimise.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O1)
