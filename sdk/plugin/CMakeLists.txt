add_library(cloche-plugin STATIC
  backend_wrapper.cc cache.cc call.cc concurrency.cc host.cc plugin.cc program.cc stream.cc wait.cc)
target_include_directories(cloche-plugin PUBLIC include)
target_link_libraries(cloche-plugin PUBLIC cloche-api)
add_library(Cloche::plugin ALIAS cloche-plugin)
