cloche_add_plugin(cluster-etcd
  SOURCES cluster.cc etcd.cc link.cc membership.cc peers.cc titles.cc
  LIBRARIES cloche-crypto cloche-net
  SCHEMAS config etcd NAMESPACE cloche::cluster)
