package home

import (
	"slices"
	"strings"
	"unicode"
)

// Command returns a pipeline as a person must type it to act on this home: each of our programs in it
// gets --home, unless it would find the home by itself. A nil Home adds nothing.
func (h *Home) Command(pipeline string) string {
	if h == nil || !h.needsFlag {
		return pipeline
	}
	stages := strings.Split(pipeline, " | ")
	for i, stage := range stages {
		program, args, _ := strings.Cut(stage, " ")
		if slices.Contains([]string{"control", "spawn", "audit-run", "dispatch-resolve"}, program) {
			stages[i] = strings.TrimSpace(program + " --home " + shellWord(h.Dir) + " " + args)
		}
	}
	return strings.Join(stages, " | ")
}

// ForAnyShell makes Command stop counting on this process's FLEET_HOME, for commands that will be
// pasted into another shell. Call it before the home is shared.
func (h *Home) ForAnyShell() {
	usual, err := usualDir()
	h.needsFlag = h.needsFlag || err != nil || h.Dir != usual
}

// shellWord escapes a path for sh and fish. It uses no quotes, because a terminal view continues a long
// command with a backslash, which would be taken as text between them.
func shellWord(path string) string {
	var word strings.Builder
	for _, r := range path {
		if r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-", r) {
			word.WriteByte('\\')
		}
		word.WriteRune(r)
	}
	return word.String()
}
