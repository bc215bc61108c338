# The unit tests compare this table of routes with the OpenAPI document.
add_library(cloche-http-routes STATIC
  byte_stream.cc event_stream.cc exec_stream.cc mcp.cc parameters.cc request.cc routes.cc
  sandboxes.cc service.cc stored.cc terminal.cc tools.cc transfer.cc)
target_link_libraries(cloche-http-routes PUBLIC cloche-crypto cloche-http-server)

cloche_add_plugin(http
  SOURCES http.cc preview.cc router.cc
  LIBRARIES cloche-http-listener cloche-http-routes cloche-validation
  SCHEMAS config NAMESPACE cloche::http_api)
add_dependencies(cloche-plugin-http cloche-openapi)
