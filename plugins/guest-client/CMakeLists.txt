cloche_add_plugin(guest-client
  SOURCES clipped_text.cc exec.cc guest_client.cc operation.cc
  LIBRARIES cloche-frames cloche-guest-proto protobuf::libprotobuf-lite)
