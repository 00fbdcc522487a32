"""Linear algebra. `dtype` is the one to compute in, and the result's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from libtg import _native as c
from libtg._ops.base import Base
from libtg.dtype import DTypeLike
from libtg.sizes import spread

if TYPE_CHECKING:
    from libtg.tensor import Tensor


def all_in(dtype: DTypeLike | None, *tensors: Base | None) -> Sequence[Base | None]:
    """The tensors in this dtype, if one is given."""
    return tensors if dtype is None else [None if x is None else x._in(dtype) for x in tensors]


class Algebra(Base):
    def matmul(self, x: Tensor, reverse: bool = False, dtype: DTypeLike | None = None) -> Tensor:
        """self @ x, or with `reverse` x @ self."""
        a, b = all_in(dtype, self, x)
        return c.tg_matmul(b, a) if reverse else c.tg_matmul(a, b)

    def dot(self, w: Tensor, dtype: DTypeLike | None = None) -> Tensor:
        """self @ w."""
        a, b = all_in(dtype, self, w)
        return c.tg_dot(a, b)

    def __matmul__(self, x: Tensor) -> Tensor:
        return c.tg_matmul(self, x)

    def __rmatmul__(self, x: Tensor) -> Tensor:
        return c.tg_matmul(x, self)

    def __imatmul__(self, x: Tensor) -> Tensor:
        return self._tensor.assign(c.tg_matmul(self, x))

    def linear(
        self, weight: Tensor, bias: Tensor | None = None, dtype: DTypeLike | None = None
    ) -> Tensor:
        """self @ weight + bias. A vector as the weight multiplies each element instead."""
        x, w, b = all_in(dtype, self, weight, bias)
        return c.tg_linear(x, w, b)

    @staticmethod
    def einsum(
        formula: str, *operands: Tensor | Sequence[Tensor], dtype: DTypeLike | None = None
    ) -> Tensor:
        """Sums of products in Einstein's notation, such as "bij,bjk->bik"."""
        return c.tg_einsum(formula, all_in(dtype, *spread(operands)))._in(dtype)

    def qr(self) -> tuple[Tensor, Tensor]:
        """Factors each matrix into a square orthogonal one and an upper triangular one."""
        return c.tg_qr(self, True)

    def svd(self, full_matrices: bool = True) -> tuple[Tensor, Tensor, Tensor]:
        """Factors each matrix into u diag(s) vh."""
        return c.tg_svd(self, full_matrices)

    def newton_schulz(self, steps: int, params: Sequence[float], eps: float = 1e-7) -> Tensor:
        """Moves each matrix towards an orthogonal one, by the odd polynomial `params`."""
        return c.tg_newton_schulz(self, steps, params, eps)
