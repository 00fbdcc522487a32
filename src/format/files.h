// Files of any format that libtg reads, told apart by their first bytes.
#pragma once

#include "base/file.h"
#include "format/objects.h"

namespace tg::format {

// Tensors lie in the file's own bytes if those have an owner, unless the options say map=off.
// An ONNX model needs its path to find external data.
Objects load_file(const SharedBytes& file, const Device& device, const Options& options,
                  const std::string& path = {});
// The JSON that tg_inspect gives.
std::string inspect_file(std::span<const std::byte> file, const Options& options);

}  // namespace tg::format
