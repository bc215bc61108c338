cloche_add_plugin(collector SOURCES collection.cc collector.cc CONFIG_NAMESPACE cloche::collector)
