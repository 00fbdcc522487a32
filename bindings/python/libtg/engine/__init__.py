"""The JIT."""

__all__: list[str] = []
