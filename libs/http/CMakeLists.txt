add_library(cloche-http STATIC message.cc parser.cc range.cc target.cc tcp.cc websocket.cc)
target_link_libraries(cloche-http PUBLIC cloche-base PRIVATE cloche-crypto Boost::url ${wslay})

# A program that uses the installed client does not link wslay.
set_target_properties(cloche-http PROPERTIES UNITY_BUILD OFF)

add_library(cloche-http-server STATIC
  access_log.cc exchange.cc reverse_proxy.cc server.cc tunnel.cc websocket_peer.cc)
target_link_libraries(cloche-http-server PUBLIC cloche-http cloche-plugin)

add_library(cloche-http-listener STATIC listener.cc)
target_link_libraries(cloche-http-listener PUBLIC cloche-http-server PRIVATE cloche-net)
