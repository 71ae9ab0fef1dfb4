#pragma once

namespace smaug {

/// The whole `smaug` command. Returns its exit status: 0 success, 1 verification failed, 2 bad
/// usage or input, 3 a fault of the simulator's own.
int runCommandLine(int argc, const char* const* argv);

}  // namespace smaug
