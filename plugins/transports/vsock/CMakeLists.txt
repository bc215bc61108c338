cloche_add_plugin(vsock SOURCES vsock.cc LIBRARIES cloche-crypto)
