add_library(cloche-http STATIC message.cc target.cc tcp.cc)
target_link_libraries(cloche-http PUBLIC cloche-base PRIVATE Boost::url)

add_library(cloche-http-server STATIC exchange.cc server.cc)
target_link_libraries(cloche-http-server PUBLIC cloche-http cloche-plugin)
