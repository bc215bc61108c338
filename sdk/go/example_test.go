package cloche_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path"
	"strings"
	"time"

	"cloche"
)

func Example() {
	ctx := context.Background()
	client, err := cloche.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	box, err := client.CreateSandbox(ctx, cloche.SandboxSpec{TTL: 10 * time.Minute})
	if err != nil {
		log.Fatal(err)
	}
	defer box.Delete(ctx)

	result, err := box.Exec(ctx, cloche.Command{Argv: []string{"python3", "-c", "print(6*7)"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Stdout)
	// Output: 42
}

func ExampleClient_Info() {
	info, err := client.Info(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, backend := range info.Backends {
		if backend.Name == "namespace" {
			fmt.Println(backend.Isolation, backend.Capabilities.Snapshots)
		}
	}
	// Output: namespace disk
}

func ExampleClient_FollowEvents() {
	stream, err := client.FollowEvents(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer stream.Close()

	brief, err := client.CreateSandbox(ctx, cloche.SandboxSpec{})
	if err != nil {
		log.Fatal(err)
	}
	brief.Delete(ctx)

	for event, err := range stream.Events() {
		if err != nil {
			log.Fatal(err)
		}
		if event.Sandbox.ID == brief.ID && event.Type == cloche.EventDeleted {
			fmt.Println("it has gone")
			break
		}
	}
	// Output: it has gone
}

func ExampleClient_ListSandboxes() {
	labels := map[string]string{"job": "example"}
	if _, err := client.CreateSandbox(ctx, cloche.SandboxSpec{Labels: labels}); err != nil {
		log.Fatal(err)
	}
	defer client.DeleteSandboxes(ctx, labels)

	for box, err := range client.ListSandboxes(ctx, cloche.SandboxQuery{Labels: labels}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(box.State)
	}
	// Output: running
}

func ExampleError() {
	_, err := client.GetSandbox(ctx, "nope")
	fmt.Println(errors.Is(err, cloche.ErrNotFound))

	var failure *cloche.Error
	if errors.As(err, &failure) {
		fmt.Println(failure.Message)
	}
	// Output:
	// true
	// there is no sandbox "nope"
}

func ExampleSandbox_Command() {
	cmd := box.Command(ctx, "sh", "-c", "tr a-z A-Z; exit 3")
	cmd.Stdin = strings.NewReader("hello\n")
	cmd.Stdout = os.Stdout

	var exit *cloche.ExitError
	if err := cmd.Run(); errors.As(err, &exit) {
		fmt.Println(exit.Outcome, exit.ExitCode)
	}
	// Output:
	// HELLO
	// exited 3
}

func ExampleCmd_StdinPipe() {
	cmd := box.Shell(ctx, `while read -r n; do echo $((n * n)); done`)
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		log.Fatal(err)
	}

	answers := bufio.NewScanner(stdout)
	for _, n := range []int{3, 12} {
		fmt.Fprintln(stdin, n)
		answers.Scan()
		fmt.Println(answers.Text())
	}
	stdin.Close()
	fmt.Println(cmd.Wait())
	// Output:
	// 9
	// 144
	// <nil>
}

func ExampleSession() {
	session, err := box.OpenSession(ctx, cloche.SessionSpec{})
	if err != nil {
		log.Fatal(err)
	}
	defer session.Remove(ctx)

	for _, line := range []string{"cd /tmp; name=world", `echo "$name in $PWD"`} {
		result, err := session.Exec(ctx, cloche.SessionCommand{Line: line})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(result.Stdout)
	}
	// Output: world in /tmp
}

func ExampleTerminal() {
	terminal, err := box.OpenTerminal(ctx, cloche.TerminalSpec{Line: "read -r; stty size"})
	if err != nil {
		log.Fatal(err)
	}
	screen, err := terminal.Attach(ctx, cloche.AttachOptions{HangUpOnClose: true})
	if err != nil {
		log.Fatal(err)
	}
	defer screen.Close()

	terminal.Resize(ctx, 40, 120)
	fmt.Fprint(screen, "typed\r")
	output, err := io.ReadAll(screen)
	fmt.Printf("%q %v\n", output, err)
	// Output: "typed\r\n40 120\r\n" <nil>
}

func ExampleSandbox_Watch() {
	if _, err := box.MakeFolder(ctx, "inbox", 0); err != nil {
		log.Fatal(err)
	}
	watch, err := box.Watch(ctx, "inbox", cloche.WatchOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer watch.Close()

	box.Command(ctx, "touch", "inbox/letter").Run()
	for change, err := range watch.Events() {
		fmt.Println(change.Type, change.Path, err)
		break
	}
	// Output: created /work/inbox/letter <nil>
}

func ExampleRepository() {
	if err := box.Shell(ctx, "git init -q -b main shop; echo hello >shop/note").Run(); err != nil {
		log.Fatal(err)
	}

	shop := box.Repository("shop")
	if _, err := shop.Add(ctx); err != nil {
		log.Fatal(err)
	}
	status, err := shop.Commit(ctx, cloche.GitCommit{Message: "Start the shop"})
	fmt.Println(status.Branch, status.Clean, err)
	// Output: main true <nil>
}

func ExampleSandbox_DialContext() {
	if err := box.WriteFile(ctx, "site/index.html", []byte("Welcome"), 0); err != nil {
		log.Fatal(err)
	}
	server, err := box.StartProcess(ctx, cloche.Command{Line: "python3 -um http.server -d site 8000"})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Remove(ctx)

	output, err := server.Attach(ctx, cloche.AttachOptions{})
	if err != nil {
		log.Fatal(err)
	}
	bufio.NewScanner(output).Scan() // It prints a line once it listens.
	output.Close()

	web := &http.Client{Transport: &http.Transport{DialContext: box.DialContext}}
	response, err := web.Get("http://sandbox:8000/")
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	io.Copy(os.Stdout, response.Body)
	// Output: Welcome
}

func ExampleClient_ExecutePython() {
	script := cloche.Script{Source: `print(6*7); open("/work/out/note.txt", "w").write("hello")`}
	result, err := client.ExecutePython(ctx, script)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Stdout)
	for _, content := range result.Content {
		if content.Type == cloche.ContentFile {
			fmt.Println(path.Base(content.URI), content.Text)
		}
	}
	// Output:
	// 42
	// note.txt hello
}

func ExampleClient_ValidateScript() {
	validation, err := client.ValidateScript(ctx, cloche.Script{Source: "print(", Timeout: time.Minute})
	fmt.Println(validation.Valid, strings.Contains(validation.Reason, "never closed"), err)
	// Output: false true <nil>
}

func ExampleClient_CheckEnvironment() {
	environment, err := client.CheckEnvironment(ctx)
	fmt.Println(environment.Limits.DefaultTimeout, err)
	// Output: 30s <nil>
}

func ExampleSandbox_RunPythonCell() {
	for _, source := range []string{"x = 6", "x * 7", "x / 0"} {
		cell, err := box.RunPythonCell(ctx, cloche.Cell{Source: source})
		switch {
		case err != nil:
			log.Fatal(err)
		case cell.Exception != nil:
			fmt.Println(cell.Exception.Name)
		case cell.Result != nil:
			fmt.Println(cell.Result.Text)
		}
	}
	// Output:
	// 42
	// ZeroDivisionError
}
