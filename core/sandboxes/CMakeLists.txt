add_library(cloche-sandboxes STATIC
  activity.cc attendance.cc catalogue.cc checkpoints.cc database.cc egress.cc forks.cc
  hibernation.cc lifecycle.cc operator_service.cc placement.cc selection_service.cc service.cc
  snapshots.cc stored_service.cc supervision.cc table.cc templates.cc tokens.cc validation.cc
  volumes.cc
  ../cluster/cluster.cc ../cluster/custody.cc ../cluster/member_service.cc ../cluster/routing.cc
  ../cluster/scheduler.cc
  ../tenants/admission.cc ../tenants/host_memory.cc ../tenants/roster.cc ../tenants/tenants.cc)
target_link_libraries(cloche-sandboxes
  PUBLIC cloche-core-config cloche-crypto
  PRIVATE cloche-hosts cloche-validation SQLite::SQLite3)
cloche_add_schema(cloche-sandboxes record cloche::core)
