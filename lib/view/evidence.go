package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/git"
	"fleetkit/lib/runs"
)

// How much is shown. control logs has the rest.
const (
	maxLogLines  = 200
	maxLineBytes = 4000
)

// Evidence is what a run has left beside its record.
type Evidence struct {
	Log     []LogLine // the latest, newest first
	Diff    Diff
	Trouble []string // what could not be read
}

// LogLine is one event of a run's log.
type LogLine struct {
	N          int
	At         time.Time
	What       Label
	Text, More string // its gist, and all of it if there is more
}

// EvidenceReader reads one run's evidence, again and again, going only to what is new.
type EvidenceReader struct {
	Store runs.Store

	reader *runs.LogReader
	log    []LogLine
	lines  int
	commit string // the one whose diff is cached
	diff   Evidence
}

// Read returns the evidence as it is now. That of a lane's run is on the lane, and is left there.
func (e *EvidenceReader) Read(r *Run) Evidence {
	if r.Remote {
		return Evidence{}
	}
	if run := r.Task.Run; run.Commit != e.commit {
		patch, err := git.At(run.Repo).Diff(run.BaseCommit, cmp.Or(run.Commit, run.BaseCommit))
		e.commit = run.Commit
		e.diff = Evidence{Diff: parseDiff(patch)}
		if err != nil {
			e.diff.Trouble = []string{err.Error()}
		}
	}
	if e.reader == nil {
		e.reader = e.Store.Log(r.ID)
	}
	err := e.reader.Read(func(event runs.Logged) error {
		if line := logLine(event); line.Text != "" {
			e.lines++
			line.N = e.lines
			e.log = append(e.log[max(0, len(e.log)+1-maxLogLines):], line)
		}
		return nil
	})
	found := e.diff
	found.Log = slices.Clone(e.log)
	slices.Reverse(found.Log)
	if err != nil {
		found.Trouble = slices.Concat(found.Trouble, []string{err.Error()})
	}
	return found
}

var logTones = map[string]Tone{"tool": Busy, "result": Quiet, "start": Quiet, "end": Good, "note": Warn, "retry": Warn, "failed": Bad, "error": Bad}

func logLine(e runs.Logged) LogLine {
	label, text := e.Words()
	text = strings.TrimSpace(Plain(text))
	line := LogLine{At: e.At, What: Label{label, logTones[label]}, Text: Gist(text)}
	if line.Text != text {
		line.More = clip(text, maxLineBytes)
	}
	return line
}
