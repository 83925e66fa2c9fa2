package proc

import (
	"crypto/rand"
	"os/exec"
	"strings"
	"testing"
)

// replacingItself starts a process that does nothing but exec, with an environment that takes several reads.
func replacingItself(t *testing.T, entries ...string) ID {
	t.Helper()
	cmd := exec.Command("/bin/sh", "-c", `echo $$; eval "$AGAIN"`)
	cmd.Env = append(entries, `AGAIN=exec /bin/sh -c 'eval "$AGAIN"'`, "PADDING="+strings.Repeat("x", 20_000))
	id := started(t, cmd, 1, cmd.Start)[0]
	go func() { _ = cmd.Wait() }()
	return id
}

func TestMarkIsFoundDuringExec(t *testing.T) {
	t.Parallel()
	f := Family{Mark: rand.Text()}
	id := replacingItself(t, markEntry(f.Mark))
	for look := range 200 {
		if members := f.Members(); len(members) != 1 || members[0] != id {
			t.Fatalf("look %d found %v, want %v", look, members, id)
		}
	}
}

func TestDetachedProcessIsSparedDuringExec(t *testing.T) {
	t.Parallel()
	f := Family{Roots: []ID{replacingItself(t, detachedEntry)}}
	for look := range 200 {
		if members := f.Members(); len(members) > 0 {
			t.Fatalf("look %d found %v", look, members)
		}
	}
}
