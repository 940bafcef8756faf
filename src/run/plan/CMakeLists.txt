muster_library(plan USES muster::catalog)
file(GLOB planners CONFIGURE_DEPENDS diagnosis/*.cpp preflight/*.cpp retest/*.cpp)
target_sources(muster_plan PRIVATE ${planners})
muster_replaceable(planner.cpp)
