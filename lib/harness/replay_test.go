package harness_test

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
	"fleetkit/tests/rig"
)

func recordings(t testing.TB, each func(cli, name string, stdout []byte, events string)) {
	for _, cli := range rig.CLIs {
		files, _ := filepath.Glob(harnesstest.Recordings(t, cli.Name) + "/*.txtar")
		if len(files) == 0 {
			t.Errorf("%s has no recordings", cli.Name)
		}
		for _, file := range files {
			archive, err := txtar.ParseFile(file)
			harnesstest.Check(t, err)
			each(cli.Name, file, archive.Files[0].Data, string(archive.Files[1].Data))
		}
	}
}

func TestReplay(t *testing.T) {
	recordings(t, func(cli, name string, stdout []byte, want string) {
		if got := harnesstest.Normalized(harnesstest.Replay(t, harnesstest.Load(t, "{}", cli), stdout)); got != want {
			t.Errorf("%s gives\n%swant\n%s", name, got, want)
		}
	})
}

func FuzzDecoders(f *testing.F) {
	recordings(f, func(_, _ string, stdout []byte, _ string) { f.Add(stdout) })
	set, err := harnesstest.LoadSet(f, "{}")
	harnesstest.Check(f, err)
	f.Fuzz(func(t *testing.T, stdout []byte) {
		for _, h := range set {
			if h.Verified == "" {
				continue
			}
			for _, e := range harnesstest.Replay(t, h, stdout) {
				if (e.Tool != nil) != (e.Kind == model.ToolStart || e.Kind == model.ToolEnd) || (e.Usage != nil) != (e.Kind == model.Used) ||
					(e.Failure != nil) != (e.Kind == model.Failed || e.Kind == model.Retry) {
					t.Errorf("%s gave a malformed event: %+v", h.Name, e)
				}
			}
		}
	})
}
