module chat

go 1.19

require (
	atenbind v0.0.0
	github.com/pkoukk/tiktoken-go v0.1.8
)

replace atenbind => ../../generated/go
