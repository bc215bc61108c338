cloche_add_plugin(secrets-file SOURCES file.cc LIBRARIES cloche-tree)
