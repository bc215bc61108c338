cloche_add_plugin(unix SOURCES unix.cc)
