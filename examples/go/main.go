// This program tries several fixes for a failing test at once, each in a fork of one sandbox.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"sync"
	"time"

	"cloche"
)

const project = "../workbench/project"

// What to add up for each item, in place of item.cents.
var fixes = []string{"item.cents + item.count", "item.cents * item.count", "item.count"}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	if err := run(ctx); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	client, err := cloche.NewClient()
	if err != nil {
		return err
	}
	defer client.Close()

	// Forks inherit labels, so one call cleans up, even after Ctrl-C.
	labels := map[string]string{"run": rand.Text()}
	box, err := client.CreateSandbox(ctx, cloche.SandboxSpec{Labels: labels, TTL: 10 * time.Minute})
	if err != nil {
		return err
	}
	defer client.DeleteSandboxes(context.WithoutCancel(ctx), labels)

	if _, err := box.PushFolder(ctx, project, "shop"); err != nil {
		return err
	}
	fork, err := box.Fork(ctx, cloche.ForkSpec{Count: len(fixes)})
	if err != nil {
		return err
	}

	verdicts := make([]error, len(fixes))
	var trials sync.WaitGroup
	for i, child := range fork.Sandboxes {
		trials.Go(func() { verdicts[i] = try(ctx, child, fixes[i]) })
	}
	trials.Wait()

	for i, verdict := range verdicts {
		var exit *cloche.ExitError
		switch {
		case verdict == nil:
			fmt.Printf("%s: the tests pass\n", fixes[i])
		case errors.As(verdict, &exit):
			fmt.Printf("%s: %v\n", fixes[i], exit)
		default:
			return verdict
		}
	}
	return nil
}

func try(ctx context.Context, box *cloche.Sandbox, fix string) error {
	edit := cloche.Replacement{
		Path:    "shop/basket.py",
		Pattern: "sum(item.cents for",
		With:    "sum(" + fix + " for",
		Literal: true,
	}
	if _, err := box.Replace(ctx, edit); err != nil {
		return err
	}

	tests := box.Command(ctx, "python3", "-m", "unittest", "tests")
	tests.Dir, tests.Timeout = "shop", time.Minute
	return tests.Run()
}
