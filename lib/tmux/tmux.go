// Package tmux is the one wrapper of tmux. It never types into a pane, and names a session
// only exactly and a pane only by its id, since tmux takes any other name for a prefix.
package tmux

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
)

// answerLimit is how long a person is kept waiting for a server that does not answer.
const answerLimit = 10 * time.Second

// Place is where a run's window is.
type Place struct {
	Socket, Session string
	Pane            string
}

// Locate settles where windows go. A socket with no slash is a name, as for tmux -L. What is
// not given is the caller's own, and outside tmux the default server and the session "fleet".
func Locate(socket, session string) (Place, error) {
	if _, err := proc.Look("tmux"); err != nil {
		return Place{}, err
	}
	if strings.ContainsAny(session, `.:#$\`) || strings.ContainsFunc(session, func(r rune) bool { return r < ' ' }) {
		return Place{}, fault.Refuse(fault.Usage, `tmux would change the session name %q; choose one without . : # $ or \`, session)
	}
	socket = cmp.Or(socket, callerSocket(), "default")
	if !strings.Contains(socket, "/") {
		socket = filepath.Join(cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp"), fmt.Sprint("tmux-", os.Getuid()), socket)
	}
	socket, err := filepath.Abs(socket)
	if limit := len(syscall.RawSockaddrUnix{}.Path); len(socket) >= limit {
		err = fault.Refuse(fault.Usage, "the tmux socket %s is over the system's limit of %d bytes; choose a shorter path", socket, limit-1)
	}
	p := Place{Socket: socket, Session: session}
	ctx, cancel := context.WithTimeout(context.Background(), answerLimit)
	defer cancel()
	if pane := os.Getenv("TMUX_PANE"); err == nil && session == "" && p.inside() && pane != "" {
		p.Session, _ = p.run(ctx, "display-message", "-p", "-t", pane, "#{session_name}") // That server may be gone.
	}
	p.Session = cmp.Or(p.Session, "fleet")
	return p, err
}

// callerSocket reads $TMUX, which is "socket,pid,session".
func callerSocket() string {
	fields := strings.Split(os.Getenv("TMUX"), ",")
	return strings.Join(fields[:max(0, len(fields)-2)], ",")
}

func (p Place) inside() bool {
	mine, err := os.Stat(callerSocket())
	its, itsErr := os.Stat(p.Socket)
	return err == nil && itsErr == nil && os.SameFile(mine, its)
}

// Open runs argv, with no shell, in a new window, and returns the id of its pane. It makes the
// session and the server if need be, and moves nobody's focus.
func (p Place) Open(ctx context.Context, name, dir string, argv []string) (pane string, err error) {
	// The directory is made by tmux only for a socket that is given by name.
	if err := os.MkdirAll(filepath.Dir(p.Socket), 0o700); err != nil {
		return "", err
	}
	window := append([]string{"-d", "-P", "-F", "#{pane_id}", "-n", name, "-c", strings.ReplaceAll(dir, "#", "##"), "--"}, argv...)
	// A session ends with its last window, and another home may make it, between any two calls.
	for range 3 {
		if pane, err = p.run(ctx, append([]string{"new-window", "-t", "=" + p.Session + ":"}, window...)...); err == nil {
			break
		}
		if _, absent := p.run(ctx, "has-session", "-t", "="+p.Session); absent == nil {
			continue
		}
		if pane, err = p.run(ctx, append([]string{"new-session", "-s", p.Session, "-x", "120", "-y", "40"}, window...)...); err == nil {
			break
		}
	}
	return pane, err
}

// Attach shows the pane in the caller's terminal. Outside that server, this process becomes its client.
func (p Place) Attach() error {
	focus := []string{"select-window", "-t", p.Pane, ";", "select-pane", "-t", p.Pane, ";", "attach-session", "-t", p.Pane}
	if p.inside() {
		ctx, cancel := context.WithTimeout(context.Background(), answerLimit)
		defer cancel()
		_, err := p.run(ctx, "switch-client", "-t", p.Pane)
		return err
	}
	path, err := proc.Look("tmux")
	if err != nil {
		return err
	}
	return syscall.Exec(path, append([]string{"tmux", "-S", p.Socket}, focus...), os.Environ())
}

// serverKeeps is all of a caller's environment that a server gets. It outlives the caller and
// hands its environment to every window, so it must hold no keys.
var serverKeeps = strings.Fields("PATH HOME USER LOGNAME SHELL TERM LANG LC_ALL LC_CTYPE TZ TMPDIR TMUX_TMPDIR XDG_CONFIG_HOME XDG_RUNTIME_DIR")

func (p Place) run(ctx context.Context, args ...string) (string, error) {
	program, err := proc.Look("tmux")
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, program, "-u", "-S", p.Socket)
	for _, arg := range args {
		// A semicolon at the end of an argument would end the tmux command.
		if start, ok := strings.CutSuffix(arg, ";"); ok {
			arg = start + `\;`
		}
		cmd.Args = append(cmd.Args, arg)
	}
	var stdout, stderr bytes.Buffer
	cmd.Env = proc.Detached(only(os.Environ(), serverKeeps))
	cmd.Dir = "/"
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = time.Second
	err = cmd.Run()
	if err != nil && ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	failed := err != nil && !errors.Is(err, exec.ErrWaitDelay)

	// A server that cannot make its socket says so, yet its client exits 0.
	onlyComplained := stdout.Len() == 0 && stderr.Len() > 0
	if failed || onlyComplained {
		return "", fault.Fail(fault.Tmux, "tmux %s: %s", args[0], cmp.Or(strings.TrimSpace(stderr.String()), fmt.Sprint(err)))
	}
	return strings.TrimSpace(stdout.String()), nil
}

func only(env, names []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(names, name)
	})
}
