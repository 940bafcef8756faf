find_package(pugixml REQUIRED)
muster_test(report SYSTEM USES pugixml::pugixml RUNS muster)
