cloche_add_plugin(namespace SOURCES findings.cc namespace.cc LIBRARIES cloche-jails)
