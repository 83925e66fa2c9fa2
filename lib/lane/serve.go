package lane

import (
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/proc"
)

const keyName = "FLEET_CALL_KEY"

// Key returns the key of the call that this process is the program of, if any. It does so
// once, so that the programs that this one starts are not taken for the same.
func Key() string {
	defer os.Unsetenv(keyName)
	return os.Getenv(keyName)
}

// Serve carries out one call, on the lane's side. Writes to out must be safe for concurrent use.
func Serve(ctx context.Context, release string, in io.Reader, out io.Writer) error {
	ours, frames := hello{protocol, release}, newReceiver(in)
	if err := send(out, frame{Hello: &ours}); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	first, err := frames.next()
	if err != nil {
		return err
	}
	cmd, err := first.command(ctx, ours)
	if err != nil {
		return send(out, frame{Error: fault.From(err)})
	}
	stdin, err := cmd.StdinPipe()
	cmd.Stdout, cmd.Stderr = stream{w: out}, stream{w: out, stderr: true}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return send(out, frame{Error: fault.From(err)})
	}
	go func() { feed(stdin, frames); stop() }()
	go func() { beat(ctx, out); stop() }()
	_ = cmd.Wait() // the status says it
	if ctx.Err() != nil {
		return ctx.Err() // to the caller, if it is still there, the connection has broken
	}
	exit := cmd.ProcessState.ExitCode()
	if exit < 0 || exit > 128 {
		return fault.Fail(fault.Killed, "%s was ended by a signal", cmd.Path) // what it did is as unknown as after a cut
	}
	return send(out, frame{Exit: &exit})
}

// command returns the program that a caller's first frame asks for.
func (f frame) command(ctx context.Context, ours hello) (*exec.Cmd, error) {
	switch {
	case f.Hello != nil && f.Hello.Protocol != protocol:
		return nil, mismatch(ours, *f.Hello)
	case f.Hello == nil, f.Start == nil, len(f.Start.Argv) == 0:
		return nil, fault.Refuse(fault.BadCall, "the call names no program; install the same release on both")
	}
	name := string(f.Start.Argv[0])
	if !slices.Contains(proc.Binaries, name) {
		return nil, fault.Refuse(fault.BadCall, "%.80q is not one of fleetkit's programs; install the same release on both", name)
	}
	path, err := proc.Sibling(name)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path)
	for _, arg := range f.Start.Argv[1:] {
		cmd.Args = append(cmd.Args, string(arg))
	}
	if cmd.Env = os.Environ(); f.Start.Key != "" {
		cmd.Env = append(cmd.Env, keyName+"="+f.Start.Key)
	}
	if f.Start.Home != "" {
		cmd.Env = append(cmd.Env, "FLEET_HOME="+home.Expand(f.Start.Home))
	}
	cmd.Dir = os.Getenv("HOME") // where ssh starts, so that a relative path means the same on every kind of lane
	if _, err := os.Stat(cmd.Dir); err != nil {
		cmd.Dir = "/"
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd, nil
}

// feed passes the caller's input on until the caller goes. Only End closes it.
func feed(stdin io.WriteCloser, frames receiver) {
	for f, err := frames.next(); err == nil; f, err = frames.next() {
		_, _ = stdin.Write(f.Data) // a program need not read its input
		if f.End {
			stdin.Close()
		}
	}
}

// beat tells the caller that we live, until it no longer listens.
func beat(ctx context.Context, out io.Writer) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeat):
			if send(out, frame{}) != nil {
				return
			}
		}
	}
}
