file(GLOB commands CONFIGURE_DEPENDS *.cpp)
add_executable(smaug_cli ${commands})
set_target_properties(smaug_cli PROPERTIES OUTPUT_NAME smaug)
target_link_libraries(smaug_cli PRIVATE smaug Boost::program_options)
