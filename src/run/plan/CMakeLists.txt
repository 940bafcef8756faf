muster_library(plan USES muster::catalog muster::diagnosis)
file(GLOB planners CONFIGURE_DEPENDS cables/*.cpp diagnosis/*.cpp preflight/*.cpp retest/*.cpp)
target_sources(muster_plan PRIVATE ${planners})
muster_replaceable(planner.cpp)
