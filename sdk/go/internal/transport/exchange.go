package transport

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// How long the end of an upload may take after the end of its reply, if the connection is to be kept.
const lastChunkPatience = 100 * time.Millisecond

// A Request can be sent any number of times, provided that its upload is rewound in between.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
	Upload *Upload // Follows Body, and is sent while the reply is read. It may be nil.
}

// A Reply owns its connection until it has been read to the end, closed or hijacked.
type Reply struct {
	Status int
	Header http.Header

	conn      *Conn
	body      io.Reader
	keepAlive bool
	upload    *Upload
	disarm    func() bool // Keeps the context from closing the connection, unless it is too late.

	written  chan struct{} // Closed once writeErr is set.
	writeErr error
	finished sync.Once
}

// Exchange sends a request and reads the head of its reply. If ctx ends before the reply does, it
// hangs up.
func (c *Conn) Exchange(ctx context.Context, request *Request) (*Reply, error) {
	reply := &Reply{
		conn:    c,
		upload:  request.Upload,
		disarm:  context.AfterFunc(ctx, func() { c.socket.Close() }),
		written: make(chan struct{}),
	}

	// A failed write is no reason to stop: the peer may have refused early, and said why.
	message := request.message()
	if request.Upload == nil {
		reply.write(message)
	} else {
		go reply.write(message)
	}

	response, err := http.ReadResponse(c.reader, message)
	if err != nil {
		return nil, reply.fail(err)
	}
	reply.Status, reply.Header = response.StatusCode, response.Header
	reply.body, reply.keepAlive = response.Body, !response.Close
	return reply, nil
}

func (r *Request) message() *http.Request {
	message := &http.Request{Method: r.Method, URL: r.URL, Header: r.Header}
	switch {
	case r.Upload != nil:
		message.Body = io.NopCloser(io.MultiReader(bytes.NewReader(r.Body), r.Upload))
		message.TransferEncoding = []string{"chunked"}
	case len(r.Body) > 0:
		message.Body = io.NopCloser(bytes.NewReader(r.Body))
		message.ContentLength = int64(len(r.Body))
	}
	return message
}

func (r *Reply) write(message *http.Request) {
	defer close(r.written)

	write := message.Write
	if r.conn.pool.IsProxy {
		write = message.WriteProxy
	}
	if r.writeErr = write(r.conn.writer); r.writeErr == nil {
		r.writeErr = r.conn.writer.Flush()
	}

	// Hanging up is the only way to tell the peer that it has not got all of the upload.
	if r.sourceError() != nil {
		r.conn.socket.Close()
	}
}

// Read reads the reply's body. Its error is a [*SourceError] if the upload was at fault.
func (r *Reply) Read(buffer []byte) (int, error) {
	n, err := r.body.Read(buffer)
	if err == io.EOF {
		r.finish(r.keepAlive)
	} else if err != nil {
		err = r.fail(err)
	}
	return n, err
}

// Close hangs up, unless the reply has been read to its end. It interrupts a Read.
func (r *Reply) Close() {
	r.finish(false)
}

// Hijack takes over the connection of a reply that has switched protocols, and returns it with the
// bytes that have been read from it already. The exchange's context no longer applies.
func (r *Reply) Hijack() (socket net.Conn, early []byte, err error) {
	if !r.disarm() {
		return nil, nil, net.ErrClosed
	}
	early, err = r.conn.reader.Peek(r.conn.reader.Buffered())
	return r.conn.socket, early, err
}

func (r *Reply) sourceError() *SourceError {
	if r.upload == nil {
		return nil
	}
	return r.upload.failure.Load()
}

// fail ends the exchange, and returns the first cause of err.
func (r *Reply) fail(err error) error {
	if cause := r.sourceError(); cause != nil {
		err = cause
	}
	r.finish(false)
	return err
}

func (r *Reply) finish(keep bool) {
	r.finished.Do(func() {
		keep = keep && r.wasAllSent() && r.conn.reader.Buffered() == 0
		if r.disarm() && keep {
			r.conn.pool.put(r.conn)
			return
		}

		r.conn.socket.Close()
		if r.upload != nil && r.upload.seeker != nil {
			<-r.written // The source is its owner's again.
		}
	})
}

func (r *Reply) wasAllSent() bool {
	if r.upload != nil {
		if !r.upload.ended.Load() {
			return false
		}
		r.conn.socket.SetWriteDeadline(time.Now().Add(lastChunkPatience))
		defer r.conn.socket.SetWriteDeadline(time.Time{})
	}

	<-r.written
	return r.writeErr == nil
}
