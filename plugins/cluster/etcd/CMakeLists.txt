add_library(cloche-cluster-parts STATIC etcd.cc link.cc membership.cc peers.cc titles.cc)
target_link_libraries(cloche-cluster-parts PUBLIC cloche-crypto cloche-net)
cloche_add_schema(cloche-cluster-parts config cloche::cluster)
cloche_add_schema(cloche-cluster-parts etcd cloche::cluster)

cloche_add_plugin(cluster-etcd SOURCES cluster.cc LIBRARIES cloche-cluster-parts)
