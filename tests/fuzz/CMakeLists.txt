add_executable(smaug_fuzz fuzz_readers.cpp mutations.cpp)
target_link_libraries(smaug_fuzz PRIVATE smaug protobuf::libprotobuf)
target_link_options(smaug_fuzz PRIVATE -fsanitize=fuzzer)
set_source_files_properties(fuzz_readers.cpp PROPERTIES COMPILE_DEFINITIONS
  SMAUG_SMALL_NETWORK="${PROJECT_SOURCE_DIR}/experiments/topologies/tiny.pbtxt")
# Protobuf's library has no sanitizers, and the mutator is not under test.
set_source_files_properties(mutations.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
