# What reads a client's messages, which is fuzzed.
add_library(cloche-mcp-rpc STATIC rpc.cc)
target_link_libraries(cloche-mcp-rpc PUBLIC cloche-plugin)
cloche_add_schema(cloche-mcp-rpc protocol cloche::mcp::wire)

cloche_add_plugin(mcp
  SOURCES dispatcher.cc headers.cc mcp.cc methods.cc stream.cc streamable_http.cc tool_call.cc
  LIBRARIES cloche-crypto cloche-mcp-rpc
  SCHEMAS config NAMESPACE cloche::mcp)
