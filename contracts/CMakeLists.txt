# What cloche-check prints, which the command line reads.
add_library(cloche-check-report INTERFACE)
target_link_libraries(cloche-check-report INTERFACE cloche-json)
cloche_add_schema(cloche-check-report report cloche::contracts)

if(CLOCHE_SANITIZE)
  return()
endif()

add_executable(cloche-check
  backend.cc backend_storage.cc cluster.cc commands.cc egress.cc files.cc guest.cc main.cc node.cc
  plugin.cc report.cc store.cc tools.cc trial.cc workbench.cc)
target_link_libraries(cloche-check PRIVATE cloche-check-report cloche-node)
cloche_skip_optimisation(cloche-check)
