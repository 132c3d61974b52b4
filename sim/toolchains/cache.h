#pragma once

#include <filesystem>

#include "sim/toolchains/process.h"

namespace lockstep::sim {

/// Lockstep's part of the user's cache folder, which need not exist. Empty if the user has no home.
std::filesystem::path cacheFolder();

/// As `runCommand`, for a compiler whose result depends only on its input, its attachment, `context`, its
/// words and the files that they name. What succeeds is kept, up to a limit on the size of all.
Result<Finished> runCached(const std::vector<std::string>& words, std::string_view input,
                           std::string_view attachment = {}, std::string_view context = {});

}  // namespace lockstep::sim
