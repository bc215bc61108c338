add_library(cloche-journal STATIC journal.cc)
target_link_libraries(cloche-journal PUBLIC cloche-plugin)
