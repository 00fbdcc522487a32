// An operation with its tensors, under PyTorch's names and with its initial values.
#pragma once

#include <functional>

#include "runtime/named_tensors.h"

namespace tg {

class Layer {
 public:
  using Call = std::function<TensorPtr(const TensorPtr& x)>;
  // Gives the next h and c. Both may be null.
  using Step = std::function<Tensors(const TensorPtr& x, const TensorPtr& h, const TensorPtr& c)>;

  // Null tensors are left out of the state. A layer has either a call or a step.
  Layer(const NamedTensors& state, Call call, Step step = nullptr);

  // Its own tensors, which are live.
  NamedTensors state() const { return state_; }
  TensorPtr call(const TensorPtr& x) const;
  Tensors step(const TensorPtr& x, const TensorPtr& h, const TensorPtr& c) const;

 private:
  NamedTensors state_;
  Call call_;
  Step step_;
};

// As the C functions of these names. One that refuses has drawn nothing from the random stream.
Layer linear_layer(const Device& device, int64_t inputs, int64_t outputs, const char* options);
Layer conv_layer(const Device& device, int64_t inputs, int64_t outputs, const Shape& kernel,
                 const char* options);
Layer conv_transpose_layer(const Device& device, int64_t inputs, int64_t outputs,
                           const Shape& kernel, const char* options);
Layer layernorm_layer(const Device& device, const Shape& shape, const char* options);
Layer layernorm2d_layer(const Device& device, int64_t channels, const char* options);
Layer groupnorm_layer(const Device& device, int64_t groups, int64_t channels, const char* options);
Layer batchnorm_layer(const Device& device, int64_t channels, const char* options);
Layer rmsnorm_layer(const Device& device, int64_t size, const char* options);
Layer embedding_layer(const Device& device, int64_t rows, int64_t size, const char* options);
Layer lstm_cell_layer(const Device& device, int64_t inputs, int64_t hidden, const char* options);

}  // namespace tg
