// Chats with SmolLM2, with no Python. Each line of the standard input is a message, and "/new" starts again.
//
//	python export.py smollm2.pt2
//	go mod tidy
//	go run . smollm2.pt2
package main

import (
	ab "atenbind"
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"time"
)

// settings is what export.py stores beside the model.
type settings struct {
	Context         int
	Special, Tokens map[string]int
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func readSettings(program *ab.Program) (about settings, err error) {
	file, err := must(program.ExtraFiles()).Get("chat.json")
	if err != nil {
		return about, errors.New("the model has no chat.json: make it with export.py")
	}
	err = json.Unmarshal(must(must(file.AsTensor()).Bytes()), &about)
	return about, err
}

func main() {
	log.SetFlags(0)
	var choice sampler
	flag.Float64Var(&choice.temperature, "temperature", 0.2, "0 always takes the likeliest token")
	flag.Float64Var(&choice.topP, "top-p", 0.9, "the share of the probability to draw from")
	flag.Int64Var(&choice.topK, "top-k", 50, "the most tokens to draw from")
	seed := flag.Uint64("seed", uint64(time.Now().UnixNano()), "for the draws")
	longest := flag.Int("tokens", 256, "the most tokens in an answer")
	deviceName := flag.String("device", "cpu", "where the model runs")
	system := flag.String("system", "You are a helpful AI assistant named SmolLM, trained by Hugging Face", "the system prompt")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: chat [options] model.pt2 (-help lists the options)")
	}
	if !(choice.temperature >= 0 && choice.topP > 0 && choice.topK > 0 && *longest > 0) {
		log.Fatal("-temperature must not be negative, and -top-p, -top-k and -tokens must be positive")
	}
	if err := ab.ManualSeed(*seed); err != nil {
		log.Fatal(err)
	}

	device := must(ab.DeviceParse(*deviceName))
	program := must(ab.ProgramLoad(flag.Arg(0), &device, nil))
	about, model := must(readSettings(program)), must(program.Freeze())
	// The frozen model has its own weights, so this halves the memory.
	program.Close()
	words := must(newTokenizer(about))
	start, end := int64(about.Special["<|im_start|>"]), int64(about.Special["<|im_end|>"])
	opening := func(text string) []int64 { return append([]int64{start}, words.encode(text)...) }
	closing := append([]int64{end}, words.encode("\n")...)

	var chat conversation
	// The tokens that the model has yet to see, starting from an open turn.
	var pending []int64
	startAgain := func() {
		if chat.session != nil {
			chat.session.Close()
		}
		chat = conversation{session: must(model.Session()), device: device, context: about.Context}
		pending = opening("system\n" + *system)
	}
	startAgain()

	lines := bufio.NewScanner(os.Stdin)
	for fmt.Fprint(os.Stderr, "> "); lines.Scan(); fmt.Fprint(os.Stderr, "> ") {
		if lines.Text() == "/new" {
			startAgain()
			continue
		}
		prompt := pending
		for _, part := range [][]int64{closing, opening("user\n" + lines.Text()), closing, opening("assistant\n")} {
			prompt = append(prompt, part...)
		}
		if chat.length+len(prompt) > chat.context {
			log.Printf("That would pass the model's limit of %d tokens. Type /new to start again.", chat.context)
			continue
		}
		pending = prompt
		for count := 0; count < *longest && chat.length+len(pending) <= chat.context; count++ {
			token := must(choice.choose(must(chat.feed(pending))))
			if token == end {
				pending = nil
				break
			}
			pending = []int64{token}
			fmt.Print(words.decode(token))
		}
		fmt.Println()
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
}
