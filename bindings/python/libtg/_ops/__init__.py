"""The methods of Tensor, by subject. Each only translates its arguments for tg.h."""
