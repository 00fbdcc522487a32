// The operations of networks that are more than one pure graph: they ask for the training mode,
// draw random numbers, write state, or keep a value between their steps.
#pragma once

#include "runtime/tensor.h"

namespace tg {

TensorPtr dropout(const TensorPtr& x, double p);

// `mask` may be null, and `options` is the C function's string.
TensorPtr attention(const TensorPtr& query, const TensorPtr& key, const TensorPtr& value,
                    const TensorPtr& mask, const char* options);

// The biases may be null.
struct LstmWeights {
  TensorPtr weight_ih;
  TensorPtr weight_hh;
  TensorPtr bias_ih;
  TensorPtr bias_hh;
};
// Gives the next h and c. The present ones may be null.
Tensors lstm_cell(const TensorPtr& x, const TensorPtr& h, const TensorPtr& c,
                  const LstmWeights& weights);

// Any of the tensors may be null.
struct BatchNorm {
  TensorPtr weight;
  TensorPtr bias;
  TensorPtr mean;
  TensorPtr variance;
  TensorPtr batches;
  double eps;
  double momentum;
};
TensorPtr batchnorm_running(const TensorPtr& x, const BatchNorm& norm);

constexpr double default_eps = 1e-5;
constexpr double default_momentum = 0.1;

}  // namespace tg
