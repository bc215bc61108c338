cloche_add_plugin(sandbox-tools
  SOURCES commands.cc files.cc sandbox_tools.cc
  LIBRARIES cloche-tools
  SCHEMAS tools NAMESPACE cloche::sandbox_tools)
