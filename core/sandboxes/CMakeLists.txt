add_library(cloche-sandboxes STATIC
  attendance.cc checkpoints.cc database.cc egress.cc forks.cc hibernation.cc lifecycle.cc
  placement.cc service.cc snapshots.cc stored_service.cc supervision.cc table.cc tokens.cc
  validation.cc volumes.cc)
target_link_libraries(cloche-sandboxes
  PUBLIC cloche-core-config cloche-crypto
  PRIVATE cloche-validation SQLite::SQLite3)
cloche_add_schema(cloche-sandboxes record cloche::core)
