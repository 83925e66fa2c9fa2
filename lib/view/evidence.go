package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/git"
	"fleetkit/lib/runs"
)

// How much is shown. control logs and control diff have the rest.
const (
	maxLogLines  = 200
	maxDiffLines = 3000
	maxLineBytes = 4000
)

// Evidence is what a run has left beside its record.
type Evidence struct {
	Log     []LogLine // the latest, newest first
	Files   []File    // changed by its commits
	Cut     bool      // the diff goes on
	Trouble []string  // what could not be read
}

// LogLine is one event of a run's log.
type LogLine struct {
	N          int
	At         time.Time
	What       Label
	Text, More string // its gist, and all of it if there is more
}

// File is one file's part of a diff.
type File struct {
	Name           string
	Added, Removed int
	Lines          []Label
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
		e.commit, e.diff = run.Commit, parseDiff(patch)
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

func parseDiff(patch string) (e Evidence) {
	var file *File
	var inHunk bool
	left := maxDiffLines
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n")
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			left--
			if left < 0 {
				e.Cut = true
				break
			}
			// With renames off, the name is there twice.
			name := strings.Replace(names[:len(names)/2], "a/", "", 1)
			e.Files = append(e.Files, File{Name: name})
			file, inHunk = &e.Files[len(e.Files)-1], false
			continue
		}
		var tone Tone
		switch {
		case file == nil, !inHunk && (strings.HasPrefix(line, "index ") || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			continue
		case !inHunk, strings.HasPrefix(line, "@@"):
			tone, inHunk = Quiet, strings.HasPrefix(line, "@@")
		case strings.HasPrefix(line, "+"):
			tone, file.Added = Good, file.Added+1
		case strings.HasPrefix(line, "-"):
			tone, file.Removed = Bad, file.Removed+1
		}
		left--
		if left < 0 {
			e.Cut = true
			continue
		}
		file.Lines = append(file.Lines, Label{Plain(clip(line, maxLineBytes)), tone})
	}
	return e
}
