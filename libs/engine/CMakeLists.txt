add_library(cloche-engine STATIC engine.cc)
target_link_libraries(cloche-engine PUBLIC cloche-net)
cloche_add_schema(cloche-engine engine cloche::engine)
