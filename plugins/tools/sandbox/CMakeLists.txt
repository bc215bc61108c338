cloche_add_plugin(sandbox-tools
  SOURCES commands.cc files.cc sandbox_tools.cc
  LIBRARIES cloche-tools)
cloche_add_schema(cloche-plugin-sandbox-tools tools cloche::sandbox_tools)
