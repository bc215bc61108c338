add_library(cloche-json STATIC json_reader.cc json_writer.cc)
target_include_directories(cloche-json PUBLIC include)
target_link_libraries(cloche-json PUBLIC cloche-base PRIVATE Boost::headers)
