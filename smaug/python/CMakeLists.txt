find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)

file(GLOB bindings CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(smaug_python NB_SUPPRESS_WARNINGS ${bindings})
target_link_libraries(smaug_python PRIVATE smaug protobuf::libprotobuf)
# Other modules of the process, such as onnx, bring their own Protocol Buffers: export no symbol
# that theirs could meet.
target_link_options(smaug_python PRIVATE LINKER:--exclude-libs,ALL)

# The package is importable from python/ in the build folder, which links to its sources.
set(package ${PROJECT_BINARY_DIR}/python/smaug)
set_target_properties(smaug_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB stale ${package}/*.py ${package}/*.pyi)
file(GLOB modules CONFIGURE_DEPENDS smaug/*.py smaug/*.pyi smaug/py.typed)
if(stale)
  file(REMOVE ${stale})
endif()
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} COPY_ON_ERROR SYMBOLIC)
endforeach()

# The module's stub is kept with the sources, so that type checking needs no build.
add_custom_target(smaug_python_stub
  COMMAND ${Python_EXECUTABLE} -m nanobind.stubgen -q -i ${package} -m _core
          -o ${CMAKE_CURRENT_SOURCE_DIR}/smaug/_core.pyi
  DEPENDS smaug_python)

# A wheel has the module and the command.
if(SKBUILD)
  install(TARGETS smaug_python DESTINATION smaug COMPONENT python)
  install(TARGETS smaug_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
