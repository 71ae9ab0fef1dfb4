#pragma once

#include "smaug/builder.h"
#include "smaug/networks/networks.h"

/// Each takes every size that its row in networks.cpp lists.
namespace smaug::networks {

Graph minerva(const NetworkSizes& sizes);
Graph lenet5(const NetworkSizes& sizes);
Graph vgg16(const NetworkSizes& sizes);
Graph resnet18(const NetworkSizes& sizes);
Graph resnet50(const NetworkSizes& sizes);
Graph mobileNetV2(const NetworkSizes& sizes);

Graph lstm(const NetworkSizes& sizes);
Graph bert(const NetworkSizes& sizes);
Graph llama(const NetworkSizes& sizes);

}  // namespace smaug::networks
