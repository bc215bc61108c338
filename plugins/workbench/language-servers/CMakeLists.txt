cloche_add_plugin(language-servers
  SOURCES language_servers.cc
  CONFIG_NAMESPACE cloche::language_servers)
