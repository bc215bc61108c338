add_library(cloche-http STATIC message.cc range.cc target.cc tcp.cc websocket.cc)
target_link_libraries(cloche-http PUBLIC cloche-base PRIVATE cloche-crypto Boost::url ${wslay})

add_library(cloche-http-server STATIC exchange.cc server.cc tunnel.cc websocket_peer.cc)
target_link_libraries(cloche-http-server PUBLIC cloche-http cloche-plugin)
