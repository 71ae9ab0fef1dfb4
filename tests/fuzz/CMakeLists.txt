add_executable(smaug_fuzz fuzz_readers.cpp)
target_link_libraries(smaug_fuzz PRIVATE smaug)
target_link_options(smaug_fuzz PRIVATE -fsanitize=fuzzer)
