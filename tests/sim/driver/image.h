// Reads what a cubin, PTX text or fatbin says about itself. Its code is never run.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace cusim {

struct Image {
  // Entry points, each with its static shared bytes (0 for PTX). A fatbin's are not read, since its
  // members may be compressed.
  std::optional<std::map<std::string, size_t>> entries;
  int architecture;  // That the code is for, which may be older than the card's.
};

// Throws the Failure that a driver of this version gives for this image on this architecture.
Image read_image(const void *data, int architecture, int driver_version);

}  // namespace cusim
