// Included first in each file of src/api. Everything is hidden by default, and this shows what tg.h
// declares, so that the public header needs no export macros.
#pragma once

#pragma GCC visibility push(default)
#include "tg.h"
#pragma GCC visibility pop
