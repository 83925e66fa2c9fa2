package tests

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fleetkit/lib/home"
)

// BenchmarkPushLocal is a changed pair going to 100 local lanes, beside a cp loop with a sync per lane.
func BenchmarkPushLocal(b *testing.B) {
	dir := b.TempDir()
	for i := range 100 {
		writePair(b, &home.Home{Dir: filepath.Join(dir, "copies", fmt.Sprint(i))}, numberedPair(1))
	}
	comparePush(b, newPushRig(b, dir, manyLanes(100, dir, "")),
		`for lane in copies/*/config; do cp source/config/model-index.json source/config/crew-dispatch.json "$lane" && sync "$lane"/*.json || exit; done`)
}

// BenchmarkPushSSH is a changed pair going to 10 ssh lanes, beside 10 of `ssh true` at once.
func BenchmarkPushSSH(b *testing.B) {
	dir := b.TempDir()
	reachByLoopback(b, dir)
	comparePush(b, newPushRig(b, dir, manyLanes(10, dir, fmt.Sprintf(`"ssh": "far", "bin": %q, `, bin))),
		`for i in 0 1 2 3 4 5 6 7 8 9; do ./ssh -n far true & pids="$pids $!"; done; for pid in $pids; do wait "$pid" || exit; done`)
}

func manyLanes(n int, dir, how string) string {
	lanes := make([]string, n)
	for i := range lanes {
		lanes[i] = fmt.Sprintf(`"%d": {%s"home": %q}`, i, how, filepath.Join(dir, "lanes", fmt.Sprint(i)))
	}
	return strings.Join(lanes, ", ")
}

// comparePush times pushes of a changed pair beside a baseline.
func comparePush(b *testing.B, rig pushRig, baseline string) {
	rig.mustPush(b)
	compare(b, 7, func(round int) time.Duration {
		writePair(b, rig.source, numberedPair(6+5*round))
		return rig.mustPush(b)
	}, func(int) time.Duration {
		cmd, began := exec.Command("sh", "-c", baseline), time.Now()
		cmd.Dir = rig.dir
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("the baseline: %v\n%s", err, out)
		}
		return time.Since(began)
	})
}
