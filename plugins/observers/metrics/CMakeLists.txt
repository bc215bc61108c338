pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

cloche_add_plugin(metrics SOURCES metrics.cc LIBRARIES PkgConfig::prometheus)
