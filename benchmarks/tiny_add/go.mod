module add

go 1.19

require atenbind v0.0.0

replace atenbind => ./bindings/go
