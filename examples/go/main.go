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

func randn(shape ...int64) *ab.Tensor {
	return must(ab.AtenRandn(shape, nil, nil, ab.Ptr(ab.DeviceNpu), nil))
}

func parameter(shape ...int64) *ab.Tensor {
	tensor := randn(shape...).MulScalar(ab.Float(0.5))
	check(tensor.SetRequiresGrad(true))
	return tensor
}

func main() {
	check(ab.ManualSeed(42))
	x := randn(samples, inputs)
	y := x.Sin().SumDim([]int64{1}, ab.Ptr(true), nil)
	w1, b1, w2, b2 := parameter(hidden, inputs), parameter(hidden), parameter(1, hidden), parameter(1)
	optimizer := must(ab.OptimizerSgd([]*ab.Tensor{w1, b1, w2, b2}, ab.SgdOptions{Lr: ab.Ptr(0.05)}))

	// The tensors of each step are left to the collector. Close would free them sooner.
	for step := 0; step <= steps; step++ {
		// An error anywhere in the chain comes out of the first call that returns one.
		loss := x.Linear(w1, b1).Tanh().Linear(w2, b2).MseLoss(y, nil)
		if step%50 == 0 {
			fmt.Printf("step %3d  loss %.6f\n", step, must(loss.Item()))
		}
		check(loss.Backward(nil, nil, nil))
		check(optimizer.Step())
		check(optimizer.ZeroGrad(nil))
	}
}
