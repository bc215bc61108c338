cloche_add_plugin(collector SOURCES collection.cc collector.cc SCHEMAS config NAMESPACE cloche::collector)
