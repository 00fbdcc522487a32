// Everything that a test program needs.
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/assertions.h"
#include "support/builders.h"
#include "support/cases.h"
#include "support/fixture.h"
#include "support/inspection.h"
#include "support/jits.h"
