package main

import (
	"fmt"
	"log"

	ab "atenbind"
)

func run() error {
	// ab.DeviceNpu runs the same on the simulated device.
	x, err := ab.FromSlice([]float32{1, 2, 3, 4}, []int64{2, 2}, ab.DeviceCpu)
	if err != nil {
		return err
	}
	if err := x.SetRequiresGrad(true); err != nil {
		return err
	}

	square := x.Matmul(x)
	fmt.Printf("x @ x\n%v\n", square)

	// A failed method passes its error along the chain.
	if err := square.Sum(nil).Backward(nil, nil, nil); err != nil {
		return err
	}
	gradient, err := x.Grad()
	if err != nil {
		return err
	}
	fmt.Printf("the gradient of its sum\n%v\n", gradient)
	return nil
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
