cloche_add_plugin(namespace
  SOURCES findings.cc mounts.cc namespace.cc
  LIBRARIES cloche-jails)
