package harness_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
	"fleetkit/tests/rig"
)

// recording is one turn of a real CLI.
type recording struct {
	cli          rig.CLI
	file, events string
	asked        harnesstest.Asked
	stdout       []byte
}

func recordings(t testing.TB) (all []recording) {
	for _, cli := range rig.CLIs {
		files, _ := filepath.Glob(harnesstest.Recordings(t, cli) + "/*.txtar")
		if len(files) == 0 {
			t.Errorf("%s has no recordings", cli.Name)
		}
		for _, file := range files {
			archive, err := txtar.ParseFile(file)
			harnesstest.Check(t, err)
			r := recording{cli: cli, file: file, stdout: archive.Files[0].Data, events: string(archive.Files[1].Data)}
			if cli.ACP {
				harnesstest.Check(t, json.Unmarshal(archive.Files[2].Data, &r.asked))
				r.asked.Permissions = model.Bypass // The workspace is gone, so any edit would count as outside it.
			}
			all = append(all, r)
		}
	}
	return all
}

func TestReplay(t *testing.T) {
	for _, r := range recordings(t) {
		events := harnesstest.Replay(t, harnesstest.Pinned(t, r.cli), r.asked, r.stdout)
		if got := harnesstest.Normalized(events); got != r.events {
			t.Errorf("%s gives\n%swant\n%s", r.file, got, r.events)
		}
	}
}

func FuzzDecoders(f *testing.F) {
	for _, r := range recordings(f) {
		f.Add(r.stdout)
	}
	var harnesses []*harness.Harness
	for _, cli := range rig.CLIs {
		harnesses = append(harnesses, harnesstest.Pinned(f, cli))
	}
	f.Fuzz(func(t *testing.T, stdout []byte) {
		for _, h := range harnesses {
			for _, e := range harnesstest.Replay(t, h, harnesstest.Asked{}, stdout) {
				if (e.Tool != nil) != (e.Kind == model.ToolStart || e.Kind == model.ToolEnd) || (e.Usage != nil) != (e.Kind == model.Used) ||
					(e.Failure != nil) != (e.Kind == model.Failed || e.Kind == model.Retry) {
					t.Errorf("%s gave a malformed event: %+v", h.Name, e)
				}
			}
		}
	})
}
