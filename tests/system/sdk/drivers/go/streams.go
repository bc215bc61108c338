package main

import (
	"bytes"
	"context"
	"io"
	"iter"

	"cloche"
)

func download(content io.ReadCloser, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	defer content.Close()

	data, err := io.ReadAll(content)
	return reply{Data: data}, err
}

func execStream(
	ctx context.Context, box *cloche.Sandbox, command cloche.Command, stdin []byte,
) (reply, error) {
	cmd := box.Shell(ctx, command.Line)
	cmd.Args, cmd.Dir, cmd.Timeout = command.Argv, command.Dir, command.Timeout
	for name, value := range command.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}

	var stdout, stderr bytes.Buffer
	cmd.Stdin = bytes.NewReader(append([]byte(command.Stdin), stdin...))
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.Result == nil {
		return reply{}, err
	}
	return reply{Result: cmd.Result, Data: stdout.Bytes(), ErrorData: stderr.Bytes()}, nil
}

func attach(ctx context.Context, process *cloche.Process, options cloche.AttachOptions) (reply, error) {
	attachment, err := process.Attach(ctx, options)
	if err != nil {
		return reply{}, err
	}
	defer attachment.Close()

	var stdout, stderr bytes.Buffer
	info, err := attachment.Copy(&stdout, &stderr)
	return reply{Result: info, Data: stdout.Bytes(), ErrorData: stderr.Bytes()}, err
}

func watch(ctx context.Context, box *cloche.Sandbox, args arguments, count int) error {
	options := cloche.WatchOptions{Shallow: !or(args.Recursive, true), Exclude: args.Exclude}
	watch, err := box.Watch(ctx, args.Path, options)
	if err != nil {
		return err
	}
	defer watch.Close()
	return emitEvents(watch.Events(), count)
}

func follow(ctx context.Context, client *cloche.Client, count int) error {
	stream, err := client.FollowEvents(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	return emitEvents(stream.Events(), count)
}

func emitEvents[T any](events iter.Seq2[T, error], count int) error {
	emit(object{"ready": true})
	if count == 0 {
		return nil
	}
	for event, err := range events {
		if err != nil {
			return err
		}
		emit(object{"event": event})
		if count--; count == 0 {
			break
		}
	}
	return nil
}

// converse sends the request's data on a terminal or a connection, and reads the answer.
func converse(ctx context.Context, r request) func(io.ReadWriteCloser, error) (reply, error) {
	return func(peer io.ReadWriteCloser, err error) (reply, error) {
		if err != nil {
			return reply{}, err
		}
		defer peer.Close()

		// As with any net.Conn, the context was for the dial alone.
		defer context.AfterFunc(ctx, func() { peer.Close() })()

		go func() {
			peer.Write(r.Data) // If this fails, so does the reading.
			if conn, ok := peer.(*cloche.Conn); ok && r.Until == "" {
				conn.CloseWrite()
			}
		}()

		data, err := readUntil(peer, []byte(r.Until))
		switch {
		case err != nil && ctx.Err() == context.Canceled:
			err = &cloche.Error{Code: cloche.ErrCancelled, Message: err.Error()}
		case err != nil && ctx.Err() != nil:
			err = &cloche.Error{Code: cloche.ErrTimeout, Message: err.Error()}
		}
		return reply{Data: data}, err
	}
}

// readUntil stops at the end, or once it has read marker if that is not empty.
func readUntil(source io.Reader, marker []byte) (data []byte, err error) {
	buffer := make([]byte, 32<<10)
	for err == nil && (len(marker) == 0 || !bytes.Contains(data, marker)) {
		var n int
		n, err = source.Read(buffer)
		data = append(data, buffer[:n]...)
	}
	if err == io.EOF {
		err = nil
	}
	return data, err
}
