// Tensors whose elements lie in files beside the model.
#pragma once

#include <map>

#include "format/onnx/model.h"

namespace tg::onnx {

class ExternalFiles {
 public:
  // The path is empty for a model that came as bytes, which can have no such files.
  explicit ExternalFiles(std::string model_path) : model_path_(std::move(model_path)) {}

  // The `size` bytes of a tensor. Refuses a location that leads out of the model's folder.
  SharedBytes read(const ExternalData& data, uint64_t size);

 private:
  struct File {
    SharedBytes contents;
    uint64_t claimed = 0;  // bytes, by all the tensors in it
  };

  std::string resolve(const std::string& location) const;

  std::string model_path_;
  std::map<std::string, File> files_;  // by resolved path
};

}  // namespace tg::onnx
