cloche_add_plugin(state-tools SOURCES state_tools.cc LIBRARIES cloche-tools)
cloche_add_schema(cloche-plugin-state-tools tools cloche::state_tools)
