cmake_minimum_required(VERSION 3.25)
project(smaug VERSION 0.1.1 LANGUAGES CXX
        DESCRIPTION "A tiled DNN accelerator simulator")

option(SMAUG_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SMAUG_PYTHON "Build the Python module" OFF)
option(SMAUG_FUZZ "Build the readers' fuzzer, with sanitizers; needs Clang" OFF)

include(cmake/Toolchain.cmake)
if(SMAUG_FUZZ)
  add_compile_options(-g1 -O1 -fsanitize=fuzzer-no-link,address,undefined)
  add_link_options(-fsanitize=address,undefined)
endif()
include(cmake/Dependencies.cmake)
include(cmake/Generate.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.cpp operators/*.cpp backends/*.cpp smaug/*.cpp)
list(FILTER sources EXCLUDE REGEX "/smaug/(cli|python)/[^/]*$")
add_library(smaug_objects STATIC ${sources})
set_target_properties(smaug_objects PROPERTIES OUTPUT_NAME smaug)
target_compile_features(smaug_objects PUBLIC cxx_std_20)
target_include_directories(smaug_objects PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_include_directories(smaug_objects SYSTEM PUBLIC $<BUILD_INTERFACE:${SMAUG_GENERATED}>)
target_link_libraries(smaug_objects PUBLIC fmt::fmt PRIVATE ${SMAUG_PRIVATE_LIBRARIES})
target_precompile_headers(smaug_objects PRIVATE ${SMAUG_PRECOMPILED_HEADERS})
# Unoptimised, GCC 12 fails on Eigen's prefetches after a precompiled header.
set_source_files_properties(operators/kernels/panel_general.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
smaug_generate(smaug_objects)
set_source_files_properties(smaug/version.cpp PROPERTIES
                            COMPILE_DEFINITIONS SMAUG_VERSION="${PROJECT_VERSION}")

# Operators and strategies register themselves, so the linker must keep every object.
add_library(smaug INTERFACE)
add_library(smaug::smaug ALIAS smaug)
target_link_libraries(smaug INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,smaug_objects>")

add_subdirectory(smaug/cli)
add_subdirectory(experiments)
if(SMAUG_PYTHON)
  add_subdirectory(smaug/python)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/Install.cmake)
endif()
# Only the fuzz preset builds the fuzzer, but the linter needs its compile commands.
if(SMAUG_FUZZ OR SMAUG_TESTS)
  add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
endif()
if(SMAUG_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
