add_library(cloche-tools STATIC box.cc checkpoints.cc content.cc output.cc progress.cc tool_plugin.cc)
target_link_libraries(cloche-tools PUBLIC cloche-crypto cloche-plugin)
