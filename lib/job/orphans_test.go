package job

import (
	"testing"

	"fleetkit/lib/home"
)

func TestJobThatIsBeingStoppedIsNoOrphan(t *testing.T) {
	t.Setenv("PATH", t.TempDir()) // With no scancel there, no cluster is asked.
	h := &home.Home{Dir: t.TempDir()}
	held, err := takeLease(t.Context(), h, lease{Task: "t", Dir: t.TempDir()}, "agent")
	if err != nil {
		t.Fatal(err)
	}
	defer held.duty.Release()
	if err := addToLease(held.path, lease{ID: "1", Node: "n1"}); err != nil {
		t.Fatal(err)
	}

	(&submission{lease: held}).stop()
	EndOrphans(h)
	if l, err := readLease(held.path); err != nil || !l.mayBeRunning() {
		t.Errorf("the lease is %+v (%v), want it left to its submitter", l, err)
	}
}
