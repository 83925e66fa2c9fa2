package tests

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/routing"
)

var sshKills = flag.Int("push.sshkills", 0, "how many pushes TestKilledPushes kills over ssh, at least")

// numberedPair is a pair whose files both hold n. Every fifth has no rules.
func numberedPair(n int) routing.Pair {
	p := routing.Pair{Index: fmt.Appendf(nil, `{"n": %d, "roles": {}}`, n)}
	if n%5 != 0 {
		p.Dispatch = fmt.Appendf(nil, `{"n": %d}`, n)
	}
	return p
}

func writePair(tb testing.TB, h *home.Home, p routing.Pair) {
	err := errors.Join(os.MkdirAll(h.Config(), 0o755), disk.Remove(h.Config(routing.DispatchFile)), os.WriteFile(h.Config(routing.IndexFile), p.Index, 0o644))
	if p.Dispatch != nil {
		err = errors.Join(err, os.WriteFile(h.Config(routing.DispatchFile), p.Dispatch, 0o644))
	}
	if err != nil {
		tb.Fatal(err)
	}
}

// readWhole returns the number of a home's pair, or says that it is mixed or unreadable.
func readWhole(h *home.Home) (n int, err error) {
	if _, err := os.ReadFile(h.Config(routing.IndexFile)); err != nil { // as cat would
		return 0, err
	}
	p, err := routing.ReadPair(h)
	if err != nil {
		return 0, err
	}
	if _, err := fmt.Sscanf(string(p.Index), `{"n": %d`, &n); err != nil || p.ID() != numberedPair(n).ID() {
		return 0, fmt.Errorf("a mixed pair: %q and %q", p.Index, p.Dispatch)
	}
	return n, nil
}

// pushRig is a source home with the given lanes, in a scratch directory.
type pushRig struct {
	dir    string
	source *home.Home
}

func newPushRig(tb testing.TB, dir, lanes string) pushRig {
	r := pushRig{dir, &home.Home{Dir: filepath.Join(dir, "source")}}
	writePair(tb, r.source, numberedPair(1))
	if err := os.WriteFile(r.source.Config("fleet.json"), []byte(`{"lanes": {`+lanes+`}}`), 0o644); err != nil {
		tb.Fatal(err)
	}
	return r
}

// push returns a config-push whose PATH is the scratch directory, so that it finds only a test's own ssh.
func (r pushRig) push() *exec.Cmd {
	cmd := exec.Command(filepath.Join(bin, "config-push"))
	cmd.Env = []string{"FLEET_HOME=" + r.source.Dir, "HOME=" + r.dir, "PATH=" + r.dir, "GORACE=atexit_sleep_ms=0"}
	cmd.Env = append(cmd.Env, coverEnv()...)
	return cmd
}

func (r pushRig) mustPush(tb testing.TB) time.Duration {
	began := time.Now()
	if out, err := r.push().CombinedOutput(); err != nil {
		tb.Fatalf("config-push: %v\n%s", err, out)
	}
	return time.Since(began)
}

// reachByLoopback starts an sshd that the rig's pushes can reach as "far".
func reachByLoopback(tb testing.TB, dir string) {
	if findSSHD() == "" {
		if os.Getenv("FLEETKIT_NO_SKIP") != "" {
			tb.Fatal("sshd is not installed")
		}
		tb.Skip("skipped: sshd is not installed")
	}
	sh, err := exec.LookPath("sh")
	if err == nil {
		err = os.Symlink(sh, filepath.Join(dir, "sh"))
	}
	if err != nil {
		tb.Fatal(err)
	}
	h, err := startHost(dir, "PATH="+dir, "GORACE=atexit_sleep_ms=0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(h.stop)
	if err := h.wrapClient(dir); err != nil {
		tb.Fatal(err)
	}
}

// TestKilledPushes kills pushes at seeded moments while readers check that the lane's pair is whole.
// On a local lane the killed process is the one that writes. Over ssh it is the sender, and the
// receiver that it started races with the next push.
func TestKilledPushes(t *testing.T) {
	t.Parallel()
	kills := 500
	if testing.Short() {
		kills = 50
	}
	t.Run("local", func(t *testing.T) { killPushes(t, t.TempDir(), "", kills) })
	t.Run("ssh", func(t *testing.T) {
		dir := t.TempDir()
		reachByLoopback(t, dir)
		killPushes(t, dir, fmt.Sprintf(`"ssh": "far", "bin": %q, `, bin), max(kills/25, *sshKills))
	})
}

func killPushes(t *testing.T, dir, how string, kills int) {
	lane := &home.Home{Dir: filepath.Join(dir, "lane")}
	rig := newPushRig(t, dir, fmt.Sprintf(`"a": {%s"home": %q}`, how, lane.Dir))
	writePair(t, lane, numberedPair(0))
	pushTime := rig.mustPush(t)

	var resetting sync.RWMutex
	var readers sync.WaitGroup
	reading, stop := context.WithCancel(t.Context())
	defer readers.Wait()
	defer stop()
	for range 2 {
		readers.Go(func() {
			for last := 0; reading.Err() == nil; time.Sleep(200 * time.Microsecond) {
				resetting.RLock()
				n, err := readWhole(lane)
				resetting.RUnlock()
				if err != nil || n < last {
					t.Errorf("after pair %d a reader got pair %d: %v", last, n, err)
					return
				}
				last = n
			}
		})
	}

	random := rand.New(rand.NewPCG(7, 7))
	receipt := func() []byte { data, _ := os.ReadFile(lane.State("push", "received.json")); return data }
	var killed, midway int
	n := 2 // the number of the next pair
	for ; killed < kills && !t.Failed(); n++ {
		if how == "" && n%7 == 0 { // back to plain files, so that the takeover is hit too
			resetting.Lock()
			if err := os.RemoveAll(lane.Config()); err != nil {
				t.Error(err)
			}
			writePair(t, lane, numberedPair(n-1))
			resetting.Unlock()
		}
		writePair(t, rig.source, numberedPair(n))
		before, cmd := receipt(), rig.push()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		running, ended := context.WithCancel(context.Background())
		go func() { _ = cmd.Wait(); ended() }()
		// Most of a push is start-up, so every other kill is timed from its first write on the lane.
		span := pushTime
		for ; n%2 == 0 && running.Err() == nil && bytes.Equal(receipt(), before); time.Sleep(50 * time.Microsecond) {
			span = pushTime / 3
		}
		time.Sleep(time.Duration(random.Float64() * float64(span)))
		_ = cmd.Process.Kill()
		<-running.Done()
		now, err := readWhole(lane)
		switch exit := cmd.ProcessState.ExitCode(); {
		case err != nil:
			t.Fatalf("after push %d: %v", n, err)
		case exit < 0:
			killed++
			pushTime = pushTime * 101 / 100 // aim later, so that the kills keep covering the whole push
			if !bytes.Equal(receipt(), before) {
				midway++
			}
		case exit != 0 || now != n:
			t.Fatalf("push %d ended with status %d and left pair %d", n, exit, now)
		default:
			pushTime = pushTime * 95 / 100 // aim earlier, since this push ended before its kill
		}
	}
	t.Logf("%d of %d pushes were killed, %d of them after their first write on the lane", killed, n-2, midway)
	if midway == 0 && how == "" {
		t.Error("no kill fell within the writing")
	}
	writePair(t, rig.source, numberedPair(n))
	rig.mustPush(t)
	if now, err := readWhole(lane); err != nil || now != n {
		t.Errorf("the last push left pair %d, not %d: %v", now, n, err)
	}
	if left, _ := os.ReadDir(lane.Config(".pairs")); len(left) > 2 {
		t.Errorf("%d directories are left", len(left))
	}
}
