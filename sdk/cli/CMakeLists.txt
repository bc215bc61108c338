add_executable(cloche flags.cc main.cc node.cc output.cc run.cc sandboxes.cc)
target_link_libraries(cloche PRIVATE cloche-client CLI11::CLI11)
target_compile_definitions(cloche PRIVATE CLOCHE_VERSION="${PROJECT_VERSION}")
set_target_properties(cloche PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(cloche-runtime cloche)

# It runs once, and CLI11 takes long to optimise.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O1)
