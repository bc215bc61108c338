// The Go SDK's driver for the shared scenarios. ../../driver.py describes what it reads and writes.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"cloche"
)

type request struct {
	Op          string
	ID          string
	Args        json.RawMessage
	Data        []byte
	Timeout     float64
	CancelAfter float64 `json:"cancel_after"`
	Until       string
	Count       int
}

type reply struct {
	Result    any           `json:"result,omitzero"`
	Data      []byte        `json:"data,omitzero"`
	ErrorData []byte        `json:"error_data,omitzero"`
	Error     *cloche.Error `json:"error,omitzero"`
}

var connect = sync.OnceValues(func() (*cloche.Client, error) { return cloche.NewClient() })

func main() {
	requests := json.NewDecoder(os.Stdin)
	for {
		next := request{Args: []byte("{}")}
		if err := requests.Decode(&next); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}

		answer, err := serve(next)
		if err != nil {
			if !errors.Is(err, cloche.ErrIncomplete) {
				answer = reply{}
			}
			answer.Error = &cloche.Error{Code: "local", Message: err.Error()}
			errors.As(err, &answer.Error)
		}
		emit(answer)
	}
}

func serve(next request) (reply, error) {
	client, err := connect()
	if err != nil {
		return reply{}, err
	}

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if next.CancelAfter > 0 {
		defer time.AfterFunc(seconds(next.CancelAfter), cancel).Stop()
	}
	if next.Timeout > 0 {
		var release context.CancelFunc
		ctx, release = context.WithTimeout(ctx, seconds(next.Timeout))
		defer release()
	}
	return perform(ctx, client, next)
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }

func emit(line any) {
	if err := json.NewEncoder(os.Stdout).Encode(line); err != nil {
		log.Fatal(err)
	}
}
