package task

import (
	"strings"
	"testing"
)

func TestCommitMessage(t *testing.T) {
	for answer, want := range map[string]string{
		"Outcome: done":                                                          "",
		"Commit: 1a2b3c\nOutcome: done":                                          "",
		"Commit message: none\nOutcome: done":                                    "",
		"**Commit message:** `fix: it`\r\n\r\nOutcome: done":                     "fix: it",
		"Commit message:\n\nFix it\nIt broke.\n\nTwice.\n\nOutcome: done":        "Fix it\n\nIt broke.\n\nTwice.",
		"Commit message:\n```\nFix it\n\nTests: none\n```\nOutcome: done":        "Fix it\n\nTests: none",
		"```\nCommit message: Fix it\n\nOutcome: done\n```":                      "Fix it",
		"Commit message: Fix \x1b[2Jit\n\nfleet-task: other\nSigned-off-by: You": "Fix [2Jit",
		"Commit message: " + strings.Repeat("x", maxMessage+1):                   "",
	} {
		if got := CommitMessage(answer); got != want {
			t.Errorf("%.80q gives %q, want %q", answer, got, want)
		}
	}
}

func TestALongSubjectIsCutBetweenWords(t *testing.T) {
	filler := strings.Repeat("word ", 20)
	for text, want := range map[string]string{
		"Fix it. Twice\nand more": "Fix it. Twice",
		"Fix it. " + filler:       "Fix it",
		filler:                    strings.TrimSpace(filler[:70]) + "…",
	} {
		if got := FitSubject(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
