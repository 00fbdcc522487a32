// Turns an object file into a flat image.
#pragma once

#include <string>

namespace tg::plugin {

struct Product {
  std::string bytes;
  size_t entry = 0;  // of an image
};

// The image runs at any page-aligned address. Refuses an object that needs anything from outside,
// writable data or an absolute address.
Product link(const std::string& object);

}  // namespace tg::plugin
