cloche_add_plugin(namespace
  SOURCES findings.cc mounts.cc namespace.cc saved_layer.cc
  LIBRARIES cloche-jails cloche-validation)
