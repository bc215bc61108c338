cloche_add_plugin(dir SOURCES dir.cc CONFIG_NAMESPACE cloche::dir_store)
