add_library(cloche-cli-output STATIC output.cc)
target_link_libraries(cloche-cli-output PUBLIC cloche-base)

add_library(cloche-cli-values STATIC values.cc)
target_link_libraries(cloche-cli-values PUBLIC cloche-client)

add_executable(cloche
  completion.cc copier.cc copy.cc egress.cc errands.cc files.cc flags.cc fresh_sandbox.cc git.cc
  image_build.cc images.cc language_servers.cc link.cc main.cc manual.cc mcp.cc mcp_relay.cc node.cc
  plugins.cc ports.cc processes.cc progress_bar.cc run.cc sandboxes.cc search.cc service.cc
  sessions.cc snapshots.cc streams.cc syntax.cc terminal.cc tools.cc top.cc)
target_link_libraries(cloche PRIVATE
  cloche-check-report cloche-cli-output cloche-cli-values cloche-hosts cloche-http
  cloche-local-node cloche-oci cloche-recipe cloche-tree CLI11::CLI11 LibArchive::LibArchive)
target_compile_definitions(cloche PRIVATE CLOCHE_VERSION="${PROJECT_VERSION}")
set_target_properties(cloche PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(cloche-runtime cloche)

# None of it is hot, and a first run waits for the compiler.
target_compile_options(cloche PRIVATE ${CLOCHE_LESS_OPTIMISATION})
