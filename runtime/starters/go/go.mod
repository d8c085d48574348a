module hello

go 1.19

require atenbind v0.0.0

replace atenbind => ./atenbind/share/atenbind/go
