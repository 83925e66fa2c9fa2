package lane

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/proc"
)

// IsUnreachable reports whether a call failed for want of a connection.
func IsUnreachable(err error) bool { return fault.Is(err, fault.LaneUnreachable) }

// ErrBroken is within the error of a call that reached the lane, and whose outcome is not known.
var ErrBroken = errors.New("the connection broke")

// Call is one run, on a lane, of one of our binaries. A nil stream is left unused.
type Call struct {
	Argv []string
	// Key is set when the caller forwards its own command to a task's lane. A repeat of that
	// command has the same key, so that the lane can recognise it.
	Key            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run makes a call over one connection and returns the program's exit status. With an error
// there is none. When ctx ends or the connection breaks, the lane ends the program.
func (l *Lane) Run(ctx context.Context, c Call) (exit int, err error) {
	connection, hangUp := context.WithCancel(ctx)
	defer hangUp()
	cmd, err := l.transport(connection)
	if err != nil {
		return 0, fmt.Errorf("lane %s: %w", l.Name, err)
	}
	replies, w, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer replies.Close()
	requests, err := cmd.StdinPipe()
	complaints := proc.Tail{Max: 1 << 10}
	cmd.Stdout = w
	cmd.Stderr = &complaints
	// Closing its stdin lets the server end the program. A transport that lingers is killed.
	cmd.Cancel = func() error { return requests.Close() }
	cmd.WaitDelay = 2 * time.Second
	if err == nil {
		err = cmd.Start()
	}
	w.Close() // The transport has its own copy, and ours would keep the pipe from ending.
	if err != nil {
		return 0, fmt.Errorf("lane %s: %w", l.Name, err)
	}
	defer context.AfterFunc(ctx, func() { replies.Close() })()
	go func() {
		if l.request(requests, c) != nil {
			// No End frame is sent, so the program does not act on half of its input.
			requests.Close()
		}
	}()
	last, greeted, broken := l.relay(deadlineReader{replies}, c)
	hangUp()
	// The frames say how the program ended. The transport's status matters only without them.
	_ = cmd.Wait()
	switch {
	case last.Exit != nil:
		return *last.Exit, nil
	case last.Error != nil:
		return 0, fmt.Errorf("lane %s: %w", l.Name, last.Error)
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	}
	return 0, l.explain(greeted, cmd.ProcessState.ExitCode(), cmp.Or(complaints.String(), broken.Error()))
}

// request sends the call and its input. It leaves w open, because the server takes the end of
// its stdin to mean that the caller has gone.
func (l *Lane) request(w io.Writer, c Call) error {
	s := start{Home: l.Home, Key: c.Key}
	if l.set.Caller != nil {
		s.Caller = l.set.Caller()
	}
	for _, arg := range c.Argv {
		s.Argv = append(s.Argv, []byte(arg))
	}
	if !l.Local() {
		if _, err := io.WriteString(w, l.Bin+"\n"); err != nil {
			return err
		}
	}
	err := send(w, frame{Hello: &hello{protocol, l.set.Release}, Start: &s})
	if err == nil && c.Stdin != nil {
		_, err = io.Copy(stream{w: w}, c.Stdin)
	}
	if err != nil {
		return err
	}
	return send(w, frame{End: true})
}

// relay passes the program's output on, and returns the frame that ends it.
func (l *Lane) relay(r io.Reader, c Call) (last frame, greeted bool, err error) {
	frames := newReceiver(r)
	for {
		f, err := frames.next()
		switch {
		case err != nil, f.Exit != nil, f.Error != nil:
			return f, greeted, err
		case f.Hello != nil && f.Hello.Protocol != protocol:
			return frame{Error: fault.From(mismatch(*f.Hello, hello{protocol, l.set.Release}))}, true, nil
		case f.Hello != nil:
			greeted = true
			l.noticeRelease(f.Hello.Release)
		case len(f.Data) > 0 && c.Stdout != nil:
			_, err = c.Stdout.Write(f.Data)
		case len(f.Stderr) > 0 && c.Stderr != nil:
			_, err = c.Stderr.Write(f.Stderr)
		}
		if err != nil {
			return frame{Error: fault.From(err)}, greeted, nil
		}
	}
}

// noticeRelease says, once for each lane, that it runs another release than this side.
func (l *Lane) noticeRelease(theirs string) {
	if theirs == l.set.Release {
		return
	}
	l.noticed.Do(func() {
		l.set.Notice("lane %s runs fleetkit %s and this is %s; install the same release on both", l.Name, theirs, l.set.Release)
	})
}

func mismatch(lane, caller hello) error {
	return fault.Refuse(fault.VersionMismatch, "it runs fleetkit %s (protocol %d), which cannot work with %s (protocol %d); install the same release on both",
		lane.Release, lane.Protocol, caller.Release, caller.Protocol)
}

// explain says why a call has no outcome, given how its transport ended.
func (l *Lane) explain(greeted bool, status int, said string) error {
	switch {
	case greeted:
		return fault.TryLater(fault.LaneUnreachable, "lane %s: %w (%s), so the outcome is not known; its runs go on, and this can be run again", l.Name, ErrBroken, said)
	case status == 126, status == 127:
		return fault.Refuse(fault.NotInstalled, `lane %s: %s; install fleetkit there, or set the lane's "bin"`, l.Name, said)
	case status == fault.ExitRefused && len(l.Via) == 0: // A command prefix may use that status for its own ends.
		return fault.Refuse(fault.VersionMismatch, "lane %s has a config-push of another version (%s); install fleetkit %s there", l.Name, said, l.set.Release)
	}
	return fault.TryLater(fault.LaneUnreachable, "lane %s is unreachable (%s); check the connection and run this again", l.Name, said)
}

// deadlineReader gives up on a silent connection. Time spent on passing output on does not count.
type deadlineReader struct{ *os.File }

func (r deadlineReader) Read(p []byte) (int, error) {
	_ = r.SetReadDeadline(time.Now().Add(silenceLimit)) // This fails only on a closed pipe, and then so does the read.
	n, err := r.File.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("no answer for %s", silenceLimit)
	}
	return n, err
}

// Pipe is Run for a program whose failure is an error. The error quotes the program's stderr.
func (l *Lane) Pipe(ctx context.Context, stdin io.Reader, stdout io.Writer, argv ...string) error {
	stderr := proc.Tail{Max: 2 << 10}
	exit, err := l.Run(ctx, Call{Argv: argv, Stdin: stdin, Stdout: stdout, Stderr: &stderr})
	if err == nil && exit != 0 {
		err = fault.New(exit, fault.LaneRefused, "lane %s: %s", l.Name, strings.TrimPrefix(stderr.String(), argv[0]+": "))
	}
	return err
}

// Ask runs a program with in as JSON on its stdin, and decodes what it prints into out, unless
// that is nil. A program that prints an answer has succeeded, whatever its exit status. One that
// prints an object with nothing but an "error" has failed with that error.
func (l *Lane) Ask(ctx context.Context, in, out any, argv ...string) error {
	input, err := jsonx.Marshal(in)
	if err != nil {
		return err
	}
	var stdout bytes.Buffer
	err = l.Pipe(ctx, bytes.NewReader(input), &stdout, argv...)
	var failure struct {
		Error *fault.Error `json:"error"`
	}
	switch {
	case err != nil && (stdout.Len() == 0 || !fault.Is(err, fault.LaneRefused)):
		return err
	case json.Unmarshal(stdout.Bytes(), &failure, jsonx.Strict) == nil && failure.Error != nil:
		return fmt.Errorf("lane %s: %w", l.Name, failure.Error)
	case out == nil:
		return err
	}
	if err := json.Unmarshal(stdout.Bytes(), out); err != nil {
		return fmt.Errorf("lane %s: cannot read its answer: %w; install the same release on both", l.Name, err)
	}
	return nil
}
