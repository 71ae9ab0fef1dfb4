# One program for each example, named after it: examples/hpvm.cpp gives example_hpvm.
file(GLOB examples CONFIGURE_DEPENDS examples/*.cpp)
foreach(example ${examples})
  cmake_path(GET example STEM name)
  add_executable(example_${name} ${example})
  target_link_libraries(example_${name} PRIVATE smaug)
endforeach()

add_executable(benchmark_library benchmarks/library.cpp)
target_link_libraries(benchmark_library PRIVATE smaug)
