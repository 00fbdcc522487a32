module libtg.example/libtg.git/bindings/go

go 1.24
