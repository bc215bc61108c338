cloche_add_plugin(vsock-unix SOURCES vsock_unix.cc LIBRARIES cloche-link-transport)
