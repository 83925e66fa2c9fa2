// Package git is the one wrapper around the git program.
//
// Its calls never prompt, run no hooks, and only those over the network are ever cut short. Agents and checks work in clones,
// which borrow the user's objects and share nothing that can be written. An agent can write to its
// clone's config and attributes, so diffs ignore them, and Guarded keeps our calls there from
// running its programs.
//
// Linked worktrees are removed, and commands that look at every worktree are run, under one lock
// that all homes share. Advance moves a branch only from the commit at which the caller saw it, and
// overwrites nothing that is uncommitted.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"fleetkit/lib/disk"
	"fleetkit/lib/proc"
)

// Repo is a repository, or one of its worktrees.
type Repo struct {
	Dir string

	env       []string
	flags     []string
	overrides [][2]string // of config: a key and its value
	stdin     string
	lock      *disk.Lock
	wrap      func(*exec.Cmd) error
	until     context.Context // of a call that has no terminal and may be cut short, such as one over the network
}

// At returns the repository or worktree in dir.
func At(dir string) Repo { return Repo{Dir: dir} }

// Holding returns a Repo whose git processes share a lock, so that it is not freed while
// one of them outlives us.
func (r Repo) Holding(lock *disk.Lock) Repo {
	r.lock = lock
	return r
}

// Wrapped returns a Repo that passes each git command to wrap before it starts. That is how
// the programs which a repository's config names are confined like the agent that can edit it.
func (r Repo) Wrapped(wrap func(*exec.Cmd) error) Repo {
	r.wrap = wrap
	return r
}

func (r Repo) reading(stdin string) Repo {
	r.stdin = stdin
	return r
}

func (r Repo) withEnv(entries ...string) Repo {
	r.env = slices.Concat(r.env, entries)
	return r
}

func (r Repo) withSetting(key, value string) Repo {
	r.overrides = append(slices.Clip(r.overrides), [2]string{key, value})
	return r
}

// overridesEnv passes the overrides in the environment, because -c cannot take a key that has "=" in it.
func (r Repo) overridesEnv() (env []string) {
	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, override := range r.overrides {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, override[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, override[1]))
		n++
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", n))
}

// options override the repository's config, to which an agent can write. They switch off hooks,
// the file system monitor, signing of commits, automatic maintenance and replacement objects.
//
// They do not keep git from running every program that the config names. Guarded deals with filters
// and merge drivers, and plainDiff with diff drivers. That leaves the transport and credential
// helpers with which a partial clone fetches objects.
var options = []string{
	"--no-replace-objects", "--literal-pathspecs",
	"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false",
	"-c", "commit.gpgSign=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
	"-c", "submodule.recurse=false", "-c", "core.fsync=committed", "-c", "core.safecrlf=false",
}

// Environ returns this process's environment without the variables that tie git to one
// repository. They are set when we are called from a hook or an alias.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{
			"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
		}, name)
	})
}

// Error is git's own account of a failure.
type Error struct {
	Verb   string
	Exit   int
	Stderr string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s: %s", e.Verb, cmp.Or(e.Stderr, fmt.Sprint("exit status ", e.Exit)))
}

func (r Repo) output(args ...string) (string, error) {
	var stdin io.Reader
	if r.stdin != "" {
		stdin = strings.NewReader(r.stdin)
	}
	var stdout bytes.Buffer
	err := r.stream(stdin, &stdout, args...)
	return stdout.String(), err
}

// stream runs git to its end. Off the network it is never cancelled, and has a process group of its own so that
// Ctrl-C does not reach it, because git leaves half a checkout when it is cut short.
func (r Repo) stream(stdin io.Reader, stdout io.Writer, args ...string) error {
	path, err := proc.Look("git")
	if err != nil {
		return err
	}
	stderr := proc.Tail{Max: 2 << 10}
	cmd := exec.Command(path, slices.Concat([]string{"-C", r.Dir}, options, r.flags, args)...)
	cmd.Env = slices.Concat(Environ(), []string{"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_EDITOR=true", "LC_ALL=C"}, r.overridesEnv(), r.env)
	cmd.Stdin = stdin
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: r.until == nil}
	if r.lock != nil {
		cmd.ExtraFiles = []*os.File{r.lock.File()}
	}
	if r.wrap != nil {
		if err := r.wrap(cmd); err != nil {
			return err
		}
	}
	if r.until != nil {
		err = proc.Run(r.until, cmd) // It has no terminal, so ssh fails where it would ask.
	} else {
		err = cmd.Run()
	}
	if exit := proc.ExitCode(err); exit > 0 {
		return &Error{args[0], exit, stderr.String()}
	}
	return err
}

func (r Repo) run(args ...string) error {
	_, err := r.output(args...)
	return err
}

func (r Repo) line(args ...string) (string, error) {
	out, err := r.output(args...)
	return strings.TrimSuffix(out, "\n"), err
}

// list reads output that is separated by NULs.
func (r Repo) list(args ...string) ([]string, error) {
	out, err := r.output(args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// test asks a question that git answers with exit status 0 or 1.
func (r Repo) test(args ...string) (bool, error) {
	err := r.run(args...)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// saidNo reports whether git exited with status 1, which is how it answers a question with no.
func saidNo(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Exit == 1
}

// as returns a Repo that commits as the user whose repository is owner, or as fleetkit where the user
// has told git no name.
func (r Repo) as(owner Repo) Repo {
	var author, committer []string
	SideBySide(func() { author = owner.ident("AUTHOR") }, func() { committer = owner.ident("COMMITTER") })
	return r.withEnv(slices.Concat(author, committer)...)
}

// ident returns the environment that names r's author or committer.
func (r Repo) ident(role string) []string {
	ident, err := r.line("var", "GIT_"+role+"_IDENT")
	if err != nil {
		ident = "fleetkit <fleetkit@localhost>"
	}
	name, rest, _ := strings.Cut(ident, " <")
	email, _, _ := strings.Cut(rest, ">")
	return []string{"GIT_" + role + "_NAME=" + name, "GIT_" + role + "_EMAIL=" + email}
}

// SideBySide makes calls that do not depend on each other at once. Most of the time of a small call
// goes on starting git.
func SideBySide(calls ...func()) {
	var group sync.WaitGroup
	for _, call := range calls {
		group.Go(call)
	}
	group.Wait()
}

// The oldest releases of git that this package works with.
const (
	// Oldest has rev-parse --path-format, the newest of the flags that this package passes.
	Oldest = "2.31"
	// OldestDurable has core.fsync. Older ones ignore it, and leave commits in the page cache.
	OldestDurable = "2.36"
)

// Version returns what git says of its release.
func Version() (string, error) { return At("/").line("version") }
