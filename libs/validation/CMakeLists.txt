add_library(cloche-validation STATIC validation.cc)
target_link_libraries(cloche-validation PUBLIC cloche-api)
