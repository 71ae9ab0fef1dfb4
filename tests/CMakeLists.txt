find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(test_example_strategy ../experiments/outside_project/halving.cpp
                                     ../experiments/outside_project/halving_test.cpp)
target_precompile_headers(test_example_strategy PRIVATE ${SMAUG_PRECOMPILED_HEADERS} <random>
                                                        <gmock/gmock.h>)
set(programs test_example_strategy)

# One program for each folder of tests, named after it: tests/smaug/onnx gives test_smaug_onnx.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
foreach(file ${files})
  cmake_path(GET file PARENT_PATH folder)
  string(REPLACE "/" "_" program test_${folder})
  if(NOT TARGET ${program})
    add_executable(${program})
    target_precompile_headers(${program} REUSE_FROM test_example_strategy)
    list(APPEND programs ${program})
  endif()
  target_sources(${program} PRIVATE ${file})
endforeach()

foreach(program ${programs})
  target_link_libraries(${program} PRIVATE smaug GTest::gmock GTest::gtest_main)
  # Assertions are slow to optimise, and the work under test is in the library.
  target_compile_options(${program} PRIVATE -O0)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
