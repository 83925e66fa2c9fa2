package job

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"fleetkit/lib/disk"
)

func TestFenceLeavesAWriterBehindWhereverItWasCutShort(t *testing.T) {
	for name, left := range map[string][]string{
		"at its start":        {"work"},
		"during the copy":     {"work", "work~copy"},
		"between its renames": {"work~fenced", "work~copy"},
		"before its clean-up": {"work", "work~fenced"},
	} {
		top := t.TempDir()
		for _, dir := range left {
			if err := errors.Join(os.Mkdir(filepath.Join(top, dir), 0o700), os.WriteFile(filepath.Join(top, dir, "kept"), nil, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		writer, err := os.OpenRoot(filepath.Join(top, left[0]))
		if err != nil {
			t.Fatal(err)
		}
		if err := fence(filepath.Join(top, "work")); err != nil {
			t.Fatal(err)
		}
		_ = writer.WriteFile("spoilt", nil, 0o600) // It fails where the old directory has been deleted.
		writer.Close()
		if files, _ := filepath.Glob(filepath.Join(top, "*", "*")); !slices.Equal(files, []string{filepath.Join(top, "work", "kept")}) {
			t.Errorf("cut short %s, it leaves %v", name, files)
		}
	}
}

func TestFenceSparesTasksOfSimilarNames(t *testing.T) {
	top := t.TempDir()
	ids := []string{"work", "work.copy", "work.fenced"}
	for _, id := range ids {
		if err := os.Mkdir(filepath.Join(top, id), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := fence(filepath.Join(top, "work")); err != nil {
		t.Fatal(err)
	}
	if left, _ := disk.Names(top); !slices.Equal(left, ids) {
		t.Errorf("it leaves %v", left)
	}
}
