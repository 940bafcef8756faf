muster_library(catalog SMALL USES muster::manifest PRIVATE PkgConfig::RE2)
muster_embed(muster_catalog catalog model/catalog/files.h muster::builtin_catalog_files)
