cloche_add_plugin(language-servers
  SOURCES language_servers.cc
  SCHEMAS config NAMESPACE cloche::language_servers)
