package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
)

// IsUnreachable reports whether a call failed for want of a connection.
func IsUnreachable(err error) bool { return fault.Is(err, fault.LaneUnreachable) }

// ErrBroken is within the error of a call that reached the lane, and whose outcome is not known.
var ErrBroken = errors.New("the connection broke")

// Call is one run, on a lane, of one of our binaries. A nil stream is left unused.
type Call struct {
	Argv []string
	// Key marks the caller's own command, following a task. A repeat of it has the same key.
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
	// Closing its stdin lets the server end the program. A transport that lingers is killed.
	cmd.Stdout, cmd.Stderr, cmd.Cancel, cmd.WaitDelay = w, &complaints, func() error { return requests.Close() }, 2*time.Second
	if err == nil {
		err = cmd.Start()
	}
	if w.Close(); err != nil {
		return 0, fmt.Errorf("lane %s: %w", l.Name, err)
	}
	defer context.AfterFunc(ctx, func() { replies.Close() })()
	go func() {
		if l.request(requests, c) != nil {
			requests.Close() // with no End, so that the program does not act on half its input
		}
	}()
	last, greeted, broken := l.relay(impatient{replies}, c)
	hangUp()
	_ = cmd.Wait() // the frames say how the program ended; the transport's status matters only without them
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

// request sends the call and its input. It leaves w open: the server takes its end for ours.
func (l *Lane) request(w io.Writer, c Call) error {
	s := start{Home: l.Home, Key: c.Key}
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
	for frames := newReceiver(r); ; {
		f, err := frames.next()
		switch {
		case err != nil, f.Exit != nil, f.Error != nil:
			return f, greeted, err
		case f.Hello != nil && f.Hello.Protocol != protocol:
			return frame{Error: fault.From(mismatch(*f.Hello, hello{protocol, l.set.Release}))}, true, nil
		case f.Hello != nil:
			if greeted = true; f.Hello.Release != l.set.Release {
				l.noticed.Do(func() {
					l.set.Notice("lane %s runs fleetkit %s and this is %s; install the same release on both", l.Name, f.Hello.Release, l.set.Release)
				})
			}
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
	case status == fault.ExitRefused && len(l.Via) == 0: // a prefix may have its own use for that status
		return fault.Refuse(fault.VersionMismatch, "lane %s has a config-push of another version (%s); install fleetkit %s there", l.Name, said, l.set.Release)
	}
	return fault.TryLater(fault.LaneUnreachable, "lane %s is unreachable (%s); check the connection and run this again", l.Name, said)
}

// impatient gives up on a silent connection. Time spent on passing output on does not count.
type impatient struct{ *os.File }

func (r impatient) Read(p []byte) (int, error) {
	_ = r.SetReadDeadline(time.Now().Add(patience)) // fails only once the pipe is closed, as the read will
	n, err := r.File.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("no answer for %s", patience)
	}
	return n, err
}
