package lane

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

const (
	// protocol changes when two releases can no longer work together.
	protocol = 1

	// marker starts every frame. A line without it is a login shell's, and is passed over.
	marker = "\x1efleetkit"

	// chunk keeps a frame within what a pipe writes in one piece, so that nothing else that
	// prints there can land inside one.
	chunk   = 2 << 10
	maxLine = 8 << 20

	// A live server sends a frame every heartbeat, so one that is silent for silenceLimit has gone.
	heartbeat    = 5 * time.Second
	silenceLimit = 45 * time.Second
)

// frame is one message, in either direction. The empty frame is a heartbeat.
//
// The caller sends Hello with Start, then Data and End. The server sends Hello, then Data
// and Stderr, then Exit or Error.
type frame struct {
	Hello  *hello       `json:"hello,omitzero"`
	Start  *start       `json:"start,omitzero"`
	Data   []byte       `json:"data,omitempty"` // the program's stdin or stdout
	Stderr []byte       `json:"stderr,omitempty"`
	End    bool         `json:"end,omitzero"` // of stdin
	Exit   *int         `json:"exit,omitzero"`
	Error  *fault.Error `json:"error,omitzero"` // the program was not started
}

// hello is each side's first message. Its shape is the same in every protocol, so that two
// releases can always tell each other that they differ.
type hello struct {
	Protocol int    `json:"protocol"`
	Release  string `json:"release"`
}

type start struct {
	Home string   `json:"home"`
	Argv [][]byte `json:"argv"` // arguments need not be UTF-8
	Key  string   `json:"key,omitzero"`

	Caller task.Caller `json:"caller,omitzero"`
}

// send writes a frame in one call. A line break goes first, in case a login shell has printed
// half a line.
func send(w io.Writer, f frame) error {
	text, err := json.Marshal(f)
	if err == nil {
		_, err = w.Write(slices.Concat([]byte("\n"+marker), text, []byte("\n")))
	}
	return err
}

// stream is a writer that sends what it is given as frames.
type stream struct {
	w      io.Writer
	stderr bool
}

func (s stream) Write(p []byte) (n int, err error) {
	for part := range slices.Chunk(p, chunk) {
		f := frame{Data: part}
		if s.stderr {
			f = frame{Stderr: part}
		}
		if err := send(s.w, f); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}

// receiver picks the frames out of a connection.
type receiver struct{ lines *bufio.Scanner }

func newReceiver(r io.Reader) receiver {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	return receiver{lines}
}

// next returns the next frame. A conversation ends with a frame, so the end of the input is an error.
func (r receiver) next() (f frame, err error) {
	for r.lines.Scan() {
		if text, ok := bytes.CutPrefix(r.lines.Bytes(), []byte(marker)); ok {
			if err := json.Unmarshal(text, &f); err != nil {
				return frame{}, fmt.Errorf("a message arrived damaged: %w", err)
			}
			return f, nil
		}
	}
	if err := r.lines.Err(); err != nil {
		return f, err
	}
	return f, io.ErrUnexpectedEOF
}
