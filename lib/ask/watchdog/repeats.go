package watchdog

import (
	"hash/fnv"
	"io"
	"slices"
	"strings"
	"unicode"

	"fleetkit/lib/model"
)

const (
	loopWindow    = 20  // calls among which a loop is looked for
	remembered    = 256 // results, or lines of text, that count as already seen
	bytesPerToken = 4
)

// results is what tools have returned since the worktree last changed.
type results struct {
	calls     []uint64
	seen      recent
	edits     recent // outlives a change, so that undoing and redoing one is no progress
	fruitless int    // failed or already-seen results in a row
	bytes     int64
}

// checkRepeats takes in a finished call. Each subagent has a context of its own, so what another
// has seen is new to it, and what it reads does not fill the agent's window.
func (w *Watchdog) checkRepeats(t *model.Tool) *Kill {
	r := &w.results
	whole := hash(t.Subagent, t.Name, t.Input, t.Output)
	if t.Effect == model.Edits && !t.Failed && r.edits.add(whole) {
		*r = results{edits: r.edits}
		return nil
	}
	r.calls = append(r.calls[max(0, len(r.calls)-loopWindow+1):], whole)
	same := 0
	for _, c := range r.calls {
		if c == whole {
			same++
		}
	}
	result := hash(t.Subagent, t.Output)
	if t.Output == "" || t.Effect == model.Plans { // such tools give every call the same result
		result = whole
	}
	r.fruitless++
	if r.seen.add(result) && !t.Failed {
		r.fruitless = 0
	}
	if t.Subagent == "" {
		r.bytes += int64(len(t.Output))
	}

	var k *Kill
	switch l := w.Limits; {
	case l.Loop > 0 && same >= int(l.Loop):
		k = kill(Loop, "the same call gave the same result %d times with no change to the files (%s)", same, label(t))
	case l.NoProgress > 0 && r.fruitless >= int(l.NoProgress):
		k = kill(NoProgress, "%d tool calls in a row failed or told nothing new, with no change to the files", r.fruitless)
	case l.Churn > 0 && w.Window > 0 && r.bytes/bytesPerToken > int64(l.Churn)*w.Window:
		k = kill(ContextChurn, "tool output filled the context window over %d times with no change to the files", l.Churn)
	}
	if k != nil && w.Changed != nil && w.Changed() {
		*r = results{edits: r.edits}
		return nil
	}
	return k
}

// recent remembers the latest hashes that it was given.
type recent []uint64

// add reports whether h is new.
func (r *recent) add(h uint64) bool {
	if slices.Contains(*r, h) {
		return false
	}
	*r = append((*r)[max(0, len(*r)-remembered+1):], h)
	return true
}

func hash(parts ...string) uint64 {
	h := fnv.New64a()
	for _, part := range parts {
		_, _ = io.WriteString(h, part) // a hash takes every write
		_, _ = h.Write([]byte{0})
	}
	return h.Sum64()
}

// gist hashes a line without its ticking clock ("12s", "1.5m", "0:07") and without its
// punctuation, so that the frames of a spinner are all the same line.
func gist(line string) uint64 {
	var kept []string
	for word := range strings.FieldsSeq(line[:min(len(line), 1<<10)]) {
		word = strings.TrimFunc(word, isDecoration)
		timed := strings.ContainsAny(word, ":hms") && strings.Trim(word, "0123456789.:hms") == ""
		if word != "" && !timed {
			kept = append(kept, word)
		}
	}
	return hash(kept...)
}

func isDecoration(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
