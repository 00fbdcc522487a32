class TinyJit:
    pass
