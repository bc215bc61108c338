add_library(cloche-jail-spec INTERFACE)
target_link_libraries(cloche-jail-spec INTERFACE cloche-json)
cloche_add_schema(cloche-jail-spec spec cloche::jail)

# The node's side.
add_library(cloche-jails STATIC
  blank_disk.cc cgroup_parents.cc chores.cc jailed_backend.cc means.cc saved_layer.cc sharing.cc
  spool.cc syscall_filter.cc)
target_link_libraries(cloche-jails
  PUBLIC cloche-jail-spec cloche-plugin cloche-snapshot
  PRIVATE cloche-validation PkgConfig::seccomp)

# What every kind of keeper needs.
add_library(cloche-keeping STATIC keeper/lifeline.cc)
target_link_libraries(cloche-keeping PUBLIC cloche-base)

# The keeper is static, since one runs beside each sandbox.
if(NOT CLOCHE_SANITIZE)
  add_executable(cloche-jail
    keeper/cgroups.cc keeper/confine.cc keeper/main.cc keeper/staging.cc keeper/user_namespace.cc)
  target_link_libraries(cloche-jail PRIVATE cloche-jail-spec cloche-keeping)
  target_link_options(cloche-jail PRIVATE -static -s)
  add_dependencies(cloche-runtime cloche-jail)
endif()
