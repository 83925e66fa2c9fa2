package home

import (
	"strings"
	"testing"

	"fleetkit/lib/disk"
)

func TestCheckJobs(t *testing.T) {
	for text, want := range map[string]struct {
		jobs    int
		refusal string
	}{
		`{}`:                            {jobs: 0},
		"\ufeff{\"check_jobs\": 2}\r\n": {jobs: 2},
		`{"check_jobs": 0}`:             {refusal: "check_jobs must be 1 or more"},
		`{"check_jobs": -1}`:            {refusal: "check_jobs must be 1 or more"},
		`{"check_jobs": "many"}`:        {refusal: "check_jobs"},
	} {
		h := &Home{Dir: t.TempDir()}
		if err := disk.Write(h.Config("fleet.json"), []byte(text), disk.PrivateFile); err != nil {
			t.Fatal(err)
		}
		settings, err := h.Settings()
		if want.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), want.refusal) {
				t.Errorf("%s: got %v, want a refusal with %q", text, err, want.refusal)
			}
		} else if err != nil || settings.CheckJobs != want.jobs {
			t.Errorf("%s: got %+v, %v; want %d", text, settings, err, want.jobs)
		}
	}
}
