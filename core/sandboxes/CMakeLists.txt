add_library(cloche-sandboxes STATIC
  database.cc egress.cc lifecycle.cc placement.cc service.cc table.cc tokens.cc validation.cc)
target_link_libraries(cloche-sandboxes
  PUBLIC cloche-core-config cloche-crypto
  PRIVATE cloche-validation SQLite::SQLite3)
cloche_add_schema(cloche-sandboxes record cloche::core)
