// What sym.cpp and sym_division.cpp share.
#pragma once

#include "ir/node.h"

namespace tg {

// An atom is a product of one or more factors.
Nodes factors_of(const Node& atom);
Sym monomial(Nodes factors, int64_t coefficient);

// a + b * times, with like terms merged and nothing more.
Sym plain_sum(const Sym& a, const Sym& b, int64_t times);

// Undoes divisions that a sum puts together again, as in (x / n) * n + x % n.
Sym recombine(Sym sum);

}  // namespace tg
