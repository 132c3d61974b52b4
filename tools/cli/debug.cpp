#include "tools/cli/commands.h"

namespace lockstep::cli {

int debug(const LaunchArguments& arguments) { return launch(arguments); }

}  // namespace lockstep::cli
