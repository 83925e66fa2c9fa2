package cli

import (
	"cmp"
	"context"
	"io"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"fleetkit/lib/lane"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
)

// forwarding is how a command follows tasks to their lanes: the same command is run there,
// with the tasks on its stdin, and what it writes becomes this one's output.
type forwarding struct {
	key    string      // set when this process is itself a forwarded command, on a lane
	caller task.Caller // who gave that command, if an agent did
	until  time.Time   // how long a broken connection is made anew
	extra  []string    // flags that only the lanes get

	mu       sync.Mutex
	relays   []*remote.Relay
	underway sync.WaitGroup
}

// Lanes returns the home's lanes.
func (a *App) Lanes() lane.Set {
	return lane.Set{Home: a.Home, Release: Version, Notice: a.Notice, Caller: a.Caller}
}

// Forwarded reports whether another home is running this command here.
func (a *App) Forwarded() bool { return a.forwarding.key != "" }

// CallKey is the same for a forwarded command and for its repeat after a broken connection.
func (a *App) CallKey() string { return a.forwarding.key }

// Persist makes the command, which must be harmless to repeat, reconnect to a lane for
// that long from now. Zero is for ever.
func (a *App) Persist(limit time.Duration) {
	a.forwarding.until = time.Now().Add(cmp.Or(limit, math.MaxInt64))
}

// TellLanes adds a flag to this command wherever it is run on a lane.
func (a *App) TellLanes(flag string) { a.forwarding.extra = append(a.forwarding.extra, flag) }

// Follow is for a verb that takes one id, and no Selection. If that run is on a lane, it
// runs the command there, with stdin in place of any file, and reports true.
func (a *App) Follow(ctx context.Context, id string, stdin io.Reader) (bool, error) {
	p, err := remote.Find(a.Home, id)
	if p == nil || a.Forwarded() {
		return err != nil, err
	}
	l, err := p.Lane(a.Lanes())
	if err != nil {
		return true, err
	}
	return true, a.onLane(l, a.ArgsWithout("file")).Once(ctx, p, stdin)
}

// Forward sends a task through this command on a lane, leaving out the named flags and
// arguments. It does not wait: the program does, before it exits.
func (a *App) Forward(ctx context.Context, l *lane.Lane, p *remote.Parcel, without ...string) {
	a.forwarding.mu.Lock()
	defer a.forwarding.mu.Unlock()
	for _, r := range a.forwarding.relays {
		if r.Lane.Name == l.Name {
			r.Add(p)
			return
		}
	}
	r := &remote.Relay{Command: a.onLane(l, a.ArgsWithout(without...)), Until: a.forwarding.until, Notice: a.Notice}
	a.forwarding.relays = append(a.forwarding.relays, r)
	if a.stage {
		a.forwarding.underway.Go(func() { r.Run(ctx) })
	}
	r.Add(p)
}

// awaitLanes waits until the lanes have dealt with every forwarded task. A command that prints
// text is run on them only now, one lane after another, so that their output does not interleave.
func (a *App) awaitLanes(ctx context.Context) {
	a.forwarding.mu.Lock()
	defer a.forwarding.mu.Unlock()
	for _, r := range a.forwarding.relays {
		r.Close()
		if !a.stage {
			r.Run(ctx)
		}
	}
	a.forwarding.underway.Wait()
}

func (a *App) onLane(l *lane.Lane, args []string) remote.Command {
	out := remote.Output{Text: a, Stderr: plainWriter{os.Stderr}, Value: a.Print, Exit: a.Exit, Task: a.Emit}
	if a.first.cancel != nil {
		out.Exit = func(int) {} // The lane's first task may not be ours, and ours brings its own exit.
	}
	if onTerminal() && a.redirected == nil {
		out.Text = plainWriter{a}
	}
	endOfFlags := slices.Index(args, "--")
	if endOfFlags < 0 {
		endOfFlags = len(args)
	}
	args = slices.Insert(args, endOfFlags, a.forwarding.extra...)
	return remote.Command{Home: a.Home, Lane: l, Argv: append([]string{a.name}, args...), Output: out}
}

// ArgsWithout returns this command's arguments, less --home and the named ones.
func (a *App) ArgsWithout(names ...string) (kept []string) {
	rest := os.Args[1:]
	for _, step := range a.command.Path {
		used := max(0, len(rest)-len(step.Remainder()))
		var name string
		if step.Flag != nil {
			name = step.Flag.Name
		} else if step.Positional != nil {
			name = step.Positional.Name
		}
		if name != "home" && !slices.Contains(names, name) {
			kept = append(kept, rest[:used]...)
		}
		rest = rest[used:]
	}
	return kept
}

// forwardSelected passes a selected task on to its lane.
func (a *App) forwardSelected(ctx context.Context, p *remote.Pointer, piped *task.Task) error {
	l, err := p.Lane(a.Lanes())
	if err == nil {
		a.Forward(ctx, l, p.Parcel(piped), "project") // The directory means nothing there.
	}
	return err
}

type plainWriter struct{ io.Writer }

func (w plainWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.Writer, Plain(string(p)))
	return len(p), err
}
