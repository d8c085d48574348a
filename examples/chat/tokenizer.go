package main

import (
	"encoding/base64"

	"github.com/pkoukk/tiktoken-go"
)

// SmolLM2 splits text into words as GPT-2 does, except that each digit stands alone.
const wordPattern = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s+`

// tokenizer is tiktoken-go's byte-pair encoder with the model's own vocabulary.
type tokenizer struct{ *tiktoken.Tiktoken }

func newTokenizer(about settings) (tokenizer, error) {
	ranks := map[string]int{}
	for text, id := range about.Tokens {
		token, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return tokenizer{}, err
		}
		ranks[string(token)] = id
	}
	encoder, err := tiktoken.NewCoreBPE(ranks, about.Special, wordPattern)
	return tokenizer{tiktoken.NewTiktoken(encoder, nil, nil)}, err
}

// encode takes the name of a special token as ordinary text, so a message cannot end its own turn.
func (t tokenizer) encode(text string) (ids []int64) {
	for _, id := range t.EncodeOrdinary(text) {
		// A few control characters have no token. They come back as 0, and are left out as in transformers.
		if id != 0 {
			ids = append(ids, int64(id))
		}
	}
	return ids
}

// decode may give only some of a character's bytes. The next token has the rest.
func (t tokenizer) decode(id int64) string { return t.Decode([]int{int(id)}) }
