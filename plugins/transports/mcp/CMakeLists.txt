cloche_add_plugin(mcp
  SOURCES dispatcher.cc headers.cc mcp.cc methods.cc rpc.cc stream.cc streamable_http.cc
          tool_call.cc
  LIBRARIES cloche-crypto
  SCHEMAS config NAMESPACE cloche::mcp)
cloche_add_schema(cloche-plugin-mcp protocol cloche::mcp::wire)
