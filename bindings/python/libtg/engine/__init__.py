"""The JIT."""
