package main

import ab "atenbind"

// The mask grows in steps of this many tokens. A device with graphs replays the calls whose shapes recur.
const windowStep = 32

// conversation is a session of the model, whose buffers hold the keys and values of the tokens so far.
type conversation struct {
	session         *ab.Program
	device          ab.Device
	length, context int
}

// feed adds tokens to the conversation, and returns the logits of the one that follows them.
func (c *conversation) feed(tokens []int64) (*ab.Tensor, error) {
	c.length += len(tokens)
	window := (c.length + windowStep - 1) / windowStep * windowStep
	if window > c.context {
		window = c.context
	}
	seen := make([]int64, window)
	for i := range seen[:c.length] {
		seen[i] = 1
	}
	ids, err := ab.FromSlice(tokens, []int64{1, int64(len(tokens))}, c.device)
	if err != nil {
		return nil, err
	}
	mask, err := ab.FromSlice(seen, []int64{1, int64(window)}, c.device)
	if err != nil {
		return nil, err
	}
	results, err := c.session.Run([]*ab.Tensor{ids, mask})
	if err != nil {
		return nil, err
	}
	return results[0].I(0), nil
}

type sampler struct {
	temperature, topP float64
	topK              int64
}

// choose draws from the topK likeliest tokens, and of those from the fewest whose probabilities add up to topP.
func (s sampler) choose(logits *ab.Tensor) (int64, error) {
	if s.temperature == 0 {
		return logits.Argmax(nil, nil).Int64()
	}
	best, ids, err := logits.Topk(s.topK, nil, nil, nil)
	if err != nil {
		return 0, err
	}
	chances := best.DivScalar(ab.Float(s.temperature)).Softmax(0, nil)
	isBeyond := chances.Cumsum(0, nil).Sub(chances, nil).GtScalar(ab.Float(s.topP))
	return ids.Take(chances.MaskedFill(isBeyond, ab.Int(0)).Multinomial(1, nil, nil)).Int64()
}
