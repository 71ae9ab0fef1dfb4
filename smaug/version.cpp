#include "smaug/version.h"

namespace smaug {

std::string_view version() { return SMAUG_VERSION; }

}  // namespace smaug
