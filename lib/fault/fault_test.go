package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"syscall"
	"testing"
)

func TestWorstFollowsTheTable(t *testing.T) {
	order := []int{2, 1, 3, 75, 0}
	for i, first := range order {
		for _, second := range order[i:] {
			if Worst(first, second) != first || Worst(second, first) != first {
				t.Errorf("%d does not win over %d", first, second)
			}
		}
	}
}

func TestFrom(t *testing.T) {
	inner := Refuse("inner", "no file: %w", fs.ErrNotExist)
	for _, c := range []struct {
		err  error
		want string
	}{
		{fmt.Errorf("rule 2: %w", inner), "inner 2 rule 2: no file: file does not exist"},
		{TryLater("outer", "lane: %w", inner), "outer 75 lane: no file: file does not exist"},
		{From(fmt.Errorf("write f: %w", syscall.EROFS)), "error 1 write f: read-only file system; make it writable and run this again"},
		{fmt.Errorf("write f: %w; move it", syscall.EROFS), "error 1 write f: read-only file system; move it"},
		{exec.Command("sh", "-c", "exit 75").Run(), "error 1 exit status 75"},
	} {
		if e := From(c.err); fmt.Sprint(e.Code, " ", e.Exit, " ", e.Message) != c.want {
			t.Errorf("got %+v, want %s", *e, c.want)
		}
	}
	if !errors.Is(From(inner), fs.ErrNotExist) {
		t.Error("the cause is lost")
	}
	if From(nil) != nil || Is(nil, "error") {
		t.Error("no error passes for one")
	}
}

func TestNearest(t *testing.T) {
	known := []string{"lanes", "jobs", "jobs", "budget"}
	if got := Nearest("JBOS", known, 2); !slices.Equal(got, []string{"jobs", "lanes"}) {
		t.Errorf("got %q", got)
	}
	if got := Nearest("x", nil, 1); len(got) > 0 {
		t.Errorf("got %q of nothing", got)
	}
}
