package main

import (
	ab "atenbind"
	"bufio"
	"fmt"
	"log"
	"os"
	"time"
)

func main() {
	x, err := ab.FromSlice([]float32{1, 2, 3, 4}, []int64{4}, ab.DeviceCpu)
	if err != nil {
		log.Fatal(err)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		closes, asMethod, calls := lines.Text() != "collect", lines.Text() == "method", 1000
		if !closes {
			calls = 10_000 // So that the forced collection's own cost weighs little.
		}
		start := time.Now()
		for i := 0; i < calls; i++ {
			var sum *ab.Tensor
			if asMethod {
				sum = x.Add(x, nil)
				err = sum.Err()
			} else {
				sum, err = ab.AtenAddTensor(x, x, nil)
			}
			if err != nil {
				log.Fatal(err)
			}
			if closes {
				sum.Close()
			}
		}
		if !closes {
			ab.Collect()
		}
		fmt.Println(float64(time.Since(start).Nanoseconds()) / float64(calls))
	}
}
