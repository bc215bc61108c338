add_library(cloche-tools STATIC box.cc checkpoints.cc content.cc output.cc progress.cc tool_plugin.cc)
target_include_directories(cloche-tools PUBLIC include)
target_link_libraries(cloche-tools PUBLIC cloche-crypto cloche-plugin)
