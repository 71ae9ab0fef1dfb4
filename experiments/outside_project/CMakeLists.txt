# A project of its own, built against an installed smaug. docs/extending.md walks through it.
cmake_minimum_required(VERSION 3.25)
project(nearest LANGUAGES CXX)

find_package(smaug 0.1 REQUIRED)
add_executable(nearest main.cpp distance.cpp halving.cpp bit_serial.cpp)
target_link_libraries(nearest PRIVATE smaug::smaug)
