add_library(cloche-recipe STATIC recipe.cc repeated_keys.cc)
target_link_libraries(cloche-recipe PUBLIC cloche-api PRIVATE cloche-validation)
cloche_add_schema(cloche-recipe recipe cloche::recipe)
