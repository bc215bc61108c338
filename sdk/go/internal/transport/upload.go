package transport

import (
	"bytes"
	"io"
	"io/fs"
	"sync/atomic"
)

// An Upload is the streamed part of a request's body.
type Upload struct {
	source io.Reader

	// Set if the source can be read again. Such a source is also trusted not to block for good.
	seeker io.Seeker
	start  int64

	ended   atomic.Bool
	failure atomic.Pointer[SourceError]
}

// A SourceError is a failure to read an upload, as opposed to a failure to send it.
type SourceError struct{ Err error }

func (e *SourceError) Error() string { return e.Err.Error() }

// NewUpload sends what source holds from its present position.
func NewUpload(source io.Reader) *Upload {
	if buffer, ok := source.(*bytes.Buffer); ok {
		source = bytes.NewReader(buffer.Next(buffer.Len()))
	}

	upload := &Upload{source: source}
	if seeker, ok := source.(io.Seeker); ok && !isSpecialFile(source) {
		if start, err := seeker.Seek(0, io.SeekCurrent); err == nil {
			upload.seeker, upload.start = seeker, start
		}
	}
	return upload
}

// Some systems let a terminal seek, to no effect.
func isSpecialFile(source io.Reader) bool {
	file, ok := source.(fs.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err != nil || !info.Mode().IsRegular()
}

// Read reads the source, and notes how it ends.
func (u *Upload) Read(buffer []byte) (int, error) {
	n, err := u.source.Read(buffer)
	if err == io.EOF {
		u.ended.Store(true)
	} else if err != nil {
		u.failure.Store(&SourceError{err})
	}
	return n, err
}

// Rewind prepares the upload for another exchange, and reports whether it could.
func (u *Upload) Rewind() bool {
	if u.seeker == nil {
		return false
	}
	u.ended.Store(false)
	_, err := u.seeker.Seek(u.start, io.SeekStart)
	return err == nil
}
