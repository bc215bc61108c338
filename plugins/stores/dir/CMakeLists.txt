cloche_add_plugin(dir SOURCES dir.cc SCHEMAS config NAMESPACE cloche::dir_store)
