package harness

import (
	"slices"
	"strings"
	"unicode"
)

// words returns the letters of a text, which is what is left of a screen when clocks,
// spinners and the wrapping of lines are set aside.
func words(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, text)
}

// dialogText is the part of a screen that goes into a record: its last part of some size,
// as rules divide it, without margins.
func dialogText(screen string) string {
	lines := lastLines(screen, 20)
	for end := len(lines); end > 0; {
		start := end
		for start > 0 && strings.Trim(lines[start-1], "─━▔╭╮╰╯") != "" {
			start--
		}
		if end-start >= 3 {
			lines = lines[start:end]
			break
		}
		end = start - 1
	}
	for i, line := range lines {
		lines[i] = strings.TrimSpace(strings.Trim(line, " ─━│╭╮╰╯"))
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// dialogLine matches what only a question with fixed answers shows: a list of them, or the keys to press.
var dialogLine = lazy(`(?i)[(\[]y(es)?/no?[/)\]]|^\W*(\d[.)] *|[❯›→●] +)(yes|no|allow|deny|trust)\b|` +
	`\benter (to )?(confirm|continue|select)\b|\btrust (this|the|project)\b.*\?`)

// showsDialog looks for a dialog at the end of some screen text. Our own message, echoed there, is none.
func (v *view) showsDialog(text string) bool {
	return slices.ContainsFunc(lastLines(text, 8), func(line string) bool {
		return dialogLine().MatchString(line) && !strings.Contains(words(v.pasted), words(line))
	})
}

// lastLines returns the last n lines of a screen that are not empty.
func lastLines(screen string, n int) []string {
	lines := strings.FieldsFunc(screen, func(r rune) bool { return r == '\n' })
	return lines[max(0, len(lines)-n):]
}
