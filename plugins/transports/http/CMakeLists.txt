cloche_add_plugin(http
  SOURCES exec_stream.cc files.cc http.cc request.cc routes.cc
  LIBRARIES cloche-crypto cloche-http-server
  CONFIG_NAMESPACE cloche::http_api)
