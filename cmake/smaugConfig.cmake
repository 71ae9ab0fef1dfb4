# What find_package(smaug) reads. It defines the target smaug::smaug.
include(CMakeFindDependencyMacro)
find_dependency(Boost)
find_dependency(Eigen3 NO_MODULE)
find_dependency(fmt)
find_dependency(nlohmann_json)
find_dependency(Protobuf)
find_dependency(TBB)

include(${CMAKE_CURRENT_LIST_DIR}/smaugTargets.cmake)

if(NOT TARGET smaug::smaug)
  # Operators and strategies register themselves, so the linker must keep every object.
  add_library(smaug::smaug INTERFACE IMPORTED)
  target_link_libraries(smaug::smaug INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,smaug::smaug_objects>")
endif()
