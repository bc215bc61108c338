// Package cloche is a client for a Cloche node, which runs untrusted code in Linux sandboxes.
//
// [NewClient] finds the node. [Client.CreateSandbox] gives a [Sandbox], whose methods run commands
// and work with its files, ports and snapshots. A sandbox lasts until [Sandbox.Delete], or until
// its lease ends.
//
// # Contexts
//
// No call has a time limit but its context's, apart from 10 seconds for connecting. When the
// context ends, the call hangs up, which kills a command that it was waiting on. A stream, such as
// an open file or a [Watch], ends with the context that opened it. A [Conn] does not.
//
// # Errors
//
// A call that the node refused or did not answer returns an [*Error]. Test for its [Code] with
// [errors.Is]. A failure of your own reader, writer or files is passed on, wrapped at most.
//
// # Zero values
//
// A field that is left at its zero value gets the node's default. Where the HTTP API gives 0
// another meaning, a constant stands for that: [Never] and [AllLevels].
//
// # Concurrency
//
// A [Client] and the handles that it gives, such as a [Sandbox] or a [Process], are safe for
// concurrent use. No method changes a handle, so its fields tell how things stood when it was made.
//
// An upload reads its source in a goroutine. If the call ends while that source is blocked in Read,
// as a terminal may be, the call returns at once, and the goroutine ends when the Read does.
package cloche
