add_library(cloche-hosts STATIC address.cc host_name.cc rules.cc url.cc)
target_link_libraries(cloche-hosts PUBLIC cloche-api PRIVATE PkgConfig::idn2)

add_library(cloche-net STATIC dial.cc http_stream.cc identity.cc local_http.cc stream.cc tls.cc)
target_link_libraries(cloche-net PUBLIC cloche-hosts cloche-http cloche-plugin OpenSSL::SSL)
