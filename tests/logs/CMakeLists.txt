muster_test(measure USES muster::logs muster::bytes PkgConfig::RE2 rapidcheck)
