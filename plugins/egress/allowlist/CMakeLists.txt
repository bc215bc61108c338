cloche_add_plugin(allowlist SOURCES allowlist.cc LIBRARIES cloche-hosts)
