find_package(Protobuf REQUIRED)
find_package(Boost REQUIRED COMPONENTS program_options)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
# Highway is used through its headers alone: its library spends 3 ms calibrating a timer at start-up.
find_path(HIGHWAY_HEADERS hwy/highway.h REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_library(ONNX_PROTO onnx_proto REQUIRED)
find_program(FLATC flatc REQUIRED)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

set(SMAUG_PRIVATE_LIBRARIES protobuf::libprotobuf Boost::headers Eigen3::Eigen
    nlohmann_json::nlohmann_json TBB::tbb ${ONNX_PROTO})
