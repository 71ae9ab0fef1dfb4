# Sources made at build time. Each lands under SMAUG_GENERATED at its path in the source tree.
set(SMAUG_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${SMAUG_GENERATED})

# Writes `output`, a list of {"name", "contents"} initialisers, one for each file that follows.
function(smaug_embed output)
  set(text "")
  foreach(file ${ARGN})
    get_filename_component(name ${file} NAME_WLE)
    file(READ ${file} contents)
    string(APPEND text "{\"${name}\", R\"embedded(${contents})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  file(WRITE ${SMAUG_GENERATED}/${output}.new "${text}")
  file(COPY_FILE ${SMAUG_GENERATED}/${output}.new ${SMAUG_GENERATED}/${output} ONLY_IF_DIFFERENT)
endfunction()

# Compiles every Protocol Buffers and FlatBuffers schema into `target`.
function(smaug_generate target)
  file(GLOB_RECURSE schemas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
       backends/*.proto smaug/*.proto smaug/*.fbs)
  foreach(schema ${schemas})
    cmake_path(REMOVE_EXTENSION schema OUTPUT_VARIABLE stem)
    set(stem ${SMAUG_GENERATED}/${stem})
    if(schema MATCHES "proto$")
      set(outputs ${stem}.pb.h ${stem}.pb.cc)
      set(command protobuf::protoc -I . --cpp_out ${SMAUG_GENERATED} ${schema})
    else()
      cmake_path(GET stem PARENT_PATH folder)
      set(outputs ${stem}_generated.h)
      set(command ${FLATC} --cpp --scoped-enums -o ${folder} ${schema})
    endif()
    add_custom_command(OUTPUT ${outputs} COMMAND ${command} DEPENDS ${schema}
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    target_sources(${target} PRIVATE ${outputs})
  endforeach()

  file(GLOB presets CONFIGURE_DEPENDS backends/scratchpad/hardware/presets/*.pbtxt)
  smaug_embed(presets.inc ${presets})
  file(GLOB pages CONFIGURE_DEPENDS smaug/report/web/*)
  smaug_embed(web_assets.inc ${pages} ${CHART_JS})
endfunction()
