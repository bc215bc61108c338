package cloche

import (
	"context"
	"fmt"
	"io/fs"
	"time"
)

// A Code is the kind of an [Error], and is itself an error to compare with:
//
//	errors.Is(err, cloche.ErrNotFound)
//
// A newer node may send codes that have no constant here.
type Code string

// The node's codes.
const (
	ErrInvalidArgument  Code = "invalid_argument"
	ErrUnauthenticated  Code = "unauthenticated"
	ErrPermissionDenied Code = "permission_denied" // Also matches [fs.ErrPermission].
	ErrNotFound         Code = "not_found"         // Also matches [fs.ErrNotExist].
	ErrConflict         Code = "conflict"
	ErrSandboxExpired   Code = "sandbox_expired"
	ErrSandboxLost      Code = "sandbox_lost"
	ErrTooLarge         Code = "too_large"
	ErrUnsupported      Code = "unsupported"
	ErrImageUnavailable Code = "image_unavailable"
	ErrQuotaExceeded    Code = "quota_exceeded"
	ErrInternal         Code = "internal"
	ErrNoCapacity       Code = "no_capacity"
)

// The client's own codes. With any of them, the node may or may not have done the work.
const (
	ErrUnreachable Code = "unreachable" // There was no connection, or it broke.
	ErrTimeout     Code = "timeout"     // Also matches [context.DeadlineExceeded].
	ErrCancelled   Code = "cancelled"   // Also matches [context.Canceled].
)

// ErrIncomplete is the client's code for a listing, or a delete by labels, that some nodes of a
// cluster did not answer. The results of the others come with it.
const ErrIncomplete Code = "incomplete"

// Error returns the code as the HTTP API spells it.
func (c Code) Error() string { return string(c) }

var standardErrors = map[Code]error{
	ErrPermissionDenied: fs.ErrPermission,
	ErrNotFound:         fs.ErrNotExist,
	ErrTimeout:          context.DeadlineExceeded,
	ErrCancelled:        context.Canceled,
}

// An Error tells why a call failed.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"` // The cause and, where there is one, the remedy.

	// Retryable means that nothing was done, and that the same call may succeed later. The client
	// has already used up the retries that it could make.
	Retryable bool `json:"retryable"`

	// RetryAfter is how long the node asked its callers to wait, if it did.
	RetryAfter time.Duration `json:"-"`

	cause error
}

func newError(code Code, format string, arguments ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, arguments...)}
}

func (e *Error) because(cause error) *Error {
	e.cause = cause
	return e
}

// Error returns the message and the code.
func (e *Error) Error() string {
	return fmt.Sprintf("cloche: %s (%s)", e.Message, e.Code)
}

// Is reports whether target is e's code, or the standard library's error of the same meaning.
func (e *Error) Is(target error) bool {
	return target == e.Code || target == standardErrors[e.Code]
}

// Unwrap returns the network's error or the context's cause, if e comes of one.
func (e *Error) Unwrap() error { return e.cause }

// interruption returns the error of a call whose context has ended, and otherwise nil.
func interruption(ctx context.Context) error {
	// A dial can notice the deadline just before the context does.
	deadline, hasDeadline := ctx.Deadline()
	switch {
	case ctx.Err() == context.Canceled:
		return newError(ErrCancelled, "the call was cancelled").because(context.Cause(ctx))
	case ctx.Err() != nil, hasDeadline && !time.Now().Before(deadline):
		return newError(ErrTimeout, "the call's deadline passed").because(context.Cause(ctx))
	}
	return nil
}

func malformed(cause error) *Error {
	return newError(ErrInternal, "the node's reply is malformed: %v", cause).because(cause)
}
