// Package lane runs one of our programs in another home: on this host, over ssh, or behind a
// command prefix. The packages below it use that to push configuration (push), to give a lane a
// task and take the work back (transfer), and to follow a run that is there (remote).
//
// Whatever is to be run, the command line is the same and starts "config-push serve". The
// program, its arguments and its input travel on stdin, so no login shell ever parses them.
//
// Both directions end with an explicit frame, so a cut connection is never taken for the end
// of the input or for an exit status. A call that is cut after the server's greeting has an
// unknown outcome, and its error holds ErrBroken.
package lane

import (
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// Set is the lanes of one home.
type Set struct {
	Home    *home.Home
	Release string                           // this side's version
	Notice  func(format string, args ...any) // is told when a lane runs another release
	Caller  func() task.Caller               // if set, is passed on, since a lane on another host cannot see who it is
}

// Lane is another home that this one can run commands in.
type Lane struct {
	home.Lane
	Name string

	set     Set
	noticed sync.Once
}

// Get returns the lane of that name.
func (s Set) Get(name string) (*Lane, error) {
	settings, err := s.Home.Settings()
	if err != nil {
		return nil, err
	}
	if config, ok := settings.Lanes[name]; ok {
		return &Lane{Lane: config, Name: name, set: s}, nil
	}
	path := s.Home.Config("fleet.json")
	if nearest := fault.Nearest(name, slices.Collect(maps.Keys(settings.Lanes)), 1); len(nearest) > 0 {
		return nil, fault.Refuse(fault.UnknownLane, "unknown lane %q; the nearest one in %s is %q", name, path, nearest[0])
	}
	return nil, fault.Refuse(fault.UnknownLane, `unknown lane %q; add it to "lanes" in %s`, name, path)
}

// Pick returns the named lanes, or all of them when none is named, in the order of their names.
func (s Set) Pick(names ...string) ([]*Lane, error) {
	settings, err := s.Home.Settings()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = slices.Collect(maps.Keys(settings.Lanes))
	}
	var lanes []*Lane
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		l, err := s.Get(name)
		if err != nil {
			return nil, err
		}
		lanes = append(lanes, l)
	}
	return lanes, nil
}

// bootstrap finds our binaries on a host whose PATH is bare. The first line of its input is
// the lane's bin. It holds no quote, backslash, bang or line break, so that between single
// quotes it means the same to sh, fish and csh.
const bootstrap = `IFS= read -r bin; case $bin in "~/"*) bin=$HOME/${bin#??};; esac; ` +
	`PATH=${bin:+$bin:}$PATH:$HOME/.local/bin:$HOME/bin:$HOME/go/bin; export PATH; ` +
	`command -v config-push >/dev/null && exec config-push serve; ` +
	`echo "config-push is not found in PATH=$PATH" >&2; exit 127`

// sshOptions follow the lane's own, which win because ssh keeps the first value that it is given.
var sshOptions = strings.Fields(`-T -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=10 -o ServerAliveCountMax=3
	-o ForwardAgent=no -o ForwardX11=no -o ClearAllForwardings=yes -o RemoteCommand=none`)

// transport returns the command that reaches the lane's server.
func (l *Lane) transport(ctx context.Context) (*exec.Cmd, error) {
	argv := []string{"config-push", "serve"}
	find := proc.Look
	switch {
	case l.SSH != "":
		argv = slices.Concat([]string{"ssh"}, l.SSHArgs, sshOptions, []string{"--", l.SSH, "sh -c '" + bootstrap + "'"})
	case len(l.Via) > 0:
		argv = slices.Concat(l.Via, []string{"sh", "-c", bootstrap})
	case l.Bin != "":
		argv[0] = filepath.Join(home.Expand(l.Bin), argv[0])
	default:
		find = proc.Sibling
	}
	path, err := find(argv[0])
	if err != nil {
		return nil, err
	}
	return exec.CommandContext(ctx, path, argv[1:]...), nil
}
