package disk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lines(t *testing.T, path string, offset int64) (all []string, next int64) {
	t.Helper()
	next, err := ReadLines(path, offset, func(line []byte) error {
		all = append(all, string(line))
		return nil
	})
	must(t, err)
	return all, next
}

func TestWriteKeepsLinksAndModes(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "new", "file"), filepath.Join(dir, "link")
	must(t, Write(file, []byte("one"), 0o640))
	must(t, os.Symlink(file, link))
	must(t, Write(link, []byte("two"), PrivateFile))
	for path, want := range map[string]string{file: "-rw-r-----", filepath.Dir(file): "drwx------", link: "L"} {
		info, err := os.Lstat(path)
		must(t, err)
		if !strings.HasPrefix(info.Mode().String(), want) {
			t.Errorf("%s is %s, want %s", path, info.Mode(), want)
		}
	}
	if text, _ := os.ReadFile(file); string(text) != "two" {
		t.Errorf("the link's target holds %q", text)
	}
	if left, _ := os.ReadDir(filepath.Dir(file)); len(left) != 1 {
		t.Errorf("it left %v", left)
	}
}

func TestATornLineSpoilsOnlyItself(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	must(t, os.WriteFile(log, []byte("whole\nto"), PrivateFile))
	first, offset := lines(t, log, 0)
	must(t, AppendLine(log, []byte("next"), true))
	if rest, _ := lines(t, log, offset); !slices.Equal(first, []string{"whole"}) || !slices.Equal(rest, []string{"to", "next"}) {
		t.Errorf("read %q, then %q", first, rest)
	}
}

func TestTrimmingLosesNoLineThatIsBeingAppended(t *testing.T) {
	const writers, each = 4, 25
	log := filepath.Join(t.TempDir(), "log")
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for i := range each {
				err := errors.Join(AppendLine(log, fmt.Append(nil, w, i), false), AppendLine(log, []byte("old"), false))
				if _, trimErr := TrimLines(log, false, func(line []byte) bool { return string(line) == "old" }); err != nil || trimErr != nil {
					t.Error(err, trimErr)
				}
			}
		})
	}
	group.Wait()
	if all, _ := lines(t, log, 0); len(all) != writers*each || slices.Contains(all, "old") {
		t.Errorf("%d lines are left: %q", len(all), all)
	}
}

func TestALockHasOneOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	lock, err := Acquire(t.Context(), path)
	must(t, err)
	if second, err := TryAcquire(path); second != nil || err != nil || !Held(path) {
		t.Errorf("a held lock gave %v, %v", second, err)
	}
	lock.Release()
	if Held(path) {
		t.Error("it is held after its release")
	}
	lock, err = Acquire(t.Context(), path)
	must(t, err)
	defer lock.Release()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Acquire(ended, path); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled wait gave %v", err)
	}
}

func TestProbingFailsNoOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		for ctx.Err() == nil {
			Held(path)
		}
	}()
	for range 200 {
		lock, err := TryAcquire(path)
		if lock == nil {
			t.Fatalf("a free lock was not to be had: %v", err)
		}
		lock.Release()
	}
}
