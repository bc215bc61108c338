cloche_add_plugin(guest-client
  SOURCES arguments.cc exec.cc files.cc guest_client.cc operation.cc processes.cc search.cc trust.cc
  LIBRARIES cloche-crypto cloche-frames cloche-guest-proto cloche-validation
            protobuf::libprotobuf-lite)
