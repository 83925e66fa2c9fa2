package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
)

var onTerminal = sync.OnceValue(func() bool { return IsTerminal(os.Stdout) })

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// IsControl reports whether a character could move a terminal's cursor or reorder its text. Newline and tab are let through.
func IsControl(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// Plain makes text safe for a terminal. It drops the control characters, which leaves an escape sequence as harmless letters.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if IsControl(r) {
			return -1
		}
		return r
	}, text)
}

// OneLine is Plain with every line break turned into a space.
func OneLine(text string) string {
	return strings.ReplaceAll(strings.TrimSpace(Plain(text)), "\n", " ")
}

// Table writes rows in columns, for a person.
func (a *App) Table(rows [][]string) {
	columns := tabwriter.NewWriter(a, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.ReplaceAll(OneLine(cell), "\t", " ")
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // Write reports its own failure.
}
