package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"fleetkit/lib/confine"
)

const spawnRounds = 31

// BenchmarkSpawn times a confined spawn, beside git worktree add and tmux new-window, in a repository
// of 1,000 files. "return" ends when spawn does, and "agent" when the agent is running. "10000-runs" is
// "headless/agent" in a home with so many finished runs, beside the same in a new home.
func BenchmarkSpawn(b *testing.B) {
	for _, mode := range []string{"headless", "tmux"} {
		flags := map[string]string{"tmux": `--tmux --tmux-socket "$SOCKET"`}[mode]
		for _, until := range []string{"return", "agent"} {
			b.Run(mode+"/"+until, func(b *testing.B) {
				s := newSpawnSandbox(b)
				compare(b, spawnRounds, timeSpawn(s, flags, until), func(round int) time.Duration {
					return s.time(fmt.Sprintf(`git worktree add -q -b b%d ../b%[1]d && tmux -S "$SOCKET" new-window -d -c "$WORK/b%[1]d" 'sleep 600'`, round))
				})
			})
		}
	}
	b.Run("10000-runs", func(b *testing.B) {
		old, fresh := newSpawnSandbox(b), newSpawnSandbox(b)
		addFinishedRuns(old, 10000)
		compare(b, spawnRounds, timeSpawn(old, "", "agent"), timeSpawn(fresh, "", "agent"))
	})
}

// newSpawnSandbox has a tmux server, and an agent that writes to the pipe $WORK/started.
func newSpawnSandbox(b *testing.B) *sandbox {
	if err := confine.Available(); err != nil {
		b.Skip(err)
	}
	s := newSandbox(b)
	s.needs("tmux")
	sockets, err := os.MkdirTemp("", "tmux") // A socket's path must be short.
	s.must(err)
	b.Cleanup(func() { os.RemoveAll(sockets) })
	s.env = append(s.env, "SOCKET="+filepath.Join(sockets, "s"))
	s.write("bin/agent", `#!/bin/sh
		[ "$FLEET_TASK" != old-XXXX ] || exit 0
		echo >"$WORK/started"; exec sleep 600`)
	s.write("home/config/fleet.json", fmt.Sprintf(`{"confine": true, "writable": [%q],
		"harnesses": {"scripted": {"headless": ["agent"], "interactive": ["agent", "{prompt_file}"]}}}`, s.path("started")))
	s.sh(`for i in $(seq 1000); do seq $i >file$i; done; git add -A; git commit -qm files; mkfifo ../started
		tmux -S "$SOCKET" -f /dev/null new-session -d -s fleet 'sleep 6000'`)
	return s
}

func timeSpawn(s *sandbox, flags, until string) func(round int) time.Duration {
	return func(round int) time.Duration {
		began := time.Now()
		took := s.time(fmt.Sprintf(`echo '{"id": "t%d", "brief": "x"}' | spawn %s`, round, flags))
		_, err := os.ReadFile(s.path("started"))
		s.must(err)
		if until == "agent" {
			took = time.Since(began)
		}
		s.sh(fmt.Sprint("control stop t", round))
		return took
	}
}

// addFinishedRuns makes one run, and copies its record, its refs and its ledger lines.
func addFinishedRuns(s *sandbox, count int) {
	s.sh(`echo '{"id": "old-XXXX", "brief": "x"}' | spawn | control wait`)
	record, lines := s.read("home/state/runs/old-XXXX/record.json"), s.read("home/state/ledger.jsonl")
	refs := s.sh(`git for-each-ref --format='create %(refname) %(objectname)' | grep XXXX`) + "\n"
	var allLines, allRefs strings.Builder
	for i := range count {
		number := strings.NewReplacer("XXXX", strconv.Itoa(i)).Replace
		s.write(number("home/state/runs/old-XXXX/record.json"), number(record))
		s.must(os.Mkdir(s.path(number("home/state/worktrees/old-XXXX")), 0o700))
		allLines.WriteString(number(lines))
		allRefs.WriteString(number(refs))
	}
	s.write("home/state/ledger.jsonl", allLines.String())
	s.write("refs", allRefs.String())
	s.sh("git update-ref --stdin <../refs")
	syscall.Sync()
}
