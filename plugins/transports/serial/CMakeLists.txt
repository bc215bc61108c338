cloche_add_plugin(serial SOURCES serial.cc LIBRARIES cloche-link-transport)
