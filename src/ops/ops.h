// The tensor language, as pure graph builders. They broadcast, promote and check their operands as
// tg.h says, and throw Code::Shape, Code::DType or Code::Argument. Sizes may be symbolic anywhere.
//
// A weak scalar is a node of Op::Weak. Arithmetic on two of them is done in 64 bits and is weak.
// A null Node stands for an optional operand that is absent.
//
// This gathers the operations that the others are built from. Include the others, such as
// convolution.h, where they are needed.
#pragma once

#include "base/options.h"
#include "ir/sym.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gradient.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/random.h"
#include "ops/reduce.h"
#include "ops/shapes.h"
