cloche_add_plugin(state-tools
  SOURCES state_tools.cc
  LIBRARIES cloche-tools
  SCHEMAS tools NAMESPACE cloche::state_tools)
