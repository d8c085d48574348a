// Fits a small network to the sum of the sines of its inputs, on the simulated NPU.
package main

import (
	ab "atenbind"
	"fmt"
	"log"
)

const (
	samples = 64
	inputs  = 4
	hidden  = 16
	steps   = 200
	rate    = 0.05
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func draw(deviation float64, shape ...int64) *ab.Tensor {
	return must(ab.AtenNormalFloatFloat(0, deviation, shape, nil, nil, nil, ab.Ptr(ab.DeviceNpu), nil))
}

func parameter(shape ...int64) *ab.Tensor {
	tensor := draw(0.5, shape...)
	check(tensor.SetRequiresGrad(true))
	return tensor
}

func descend(parameter *ab.Tensor) {
	gradient := must(parameter.Grad())
	defer gradient.Close()
	check(ab.NoGrad(func() error { return ab.AtenSub_Tensor(parameter, gradient, ab.Float(rate)) }))
	check(parameter.SetGrad(nil))
}

func main() {
	check(ab.ManualSeed(42))
	x := draw(1, samples, inputs)
	y := must(ab.AtenSumDimIntlist(must(ab.AtenSin(x)), []int64{1}, ab.Ptr(true), nil))
	w1, b1, w2, b2 := parameter(hidden, inputs), parameter(hidden), parameter(1, hidden), parameter(1)

	// The tensors of each step are left to the collector. Close would free them sooner.
	for step := 0; step <= steps; step++ {
		active := must(ab.AtenTanh(must(ab.AtenLinear(x, w1, b1))))
		loss := must(ab.AtenMseLoss(must(ab.AtenLinear(active, w2, b2)), y, nil))
		if step%50 == 0 {
			fmt.Printf("step %3d  loss %.6f\n", step, must(ab.AtenItem(loss)))
		}
		check(loss.Backward(nil, nil, nil))
		for _, each := range []*ab.Tensor{w1, b1, w2, b2} {
			descend(each)
		}
	}
}
