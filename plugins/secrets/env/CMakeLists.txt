cloche_add_plugin(secrets-env SOURCES env.cc)
