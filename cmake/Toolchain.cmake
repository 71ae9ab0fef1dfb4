if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Quantised arithmetic is specified to the bit, so the compiler may not fuse multiply-adds by itself.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare
                    -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-ftree-vectorize -fvect-cost-model=dynamic -Wno-psabi)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

# Parsing these would take half the time of a typical source file.
set(SMAUG_PRECOMPILED_HEADERS
    <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <numeric> <optional> <span>
    <string> <unordered_map> <unordered_set> <variant> <vector> <fmt/format.h>)
