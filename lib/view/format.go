package view

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"fleetkit/lib/cli"
	"fleetkit/lib/model"
)

// Tone is how something should strike the reader. Each view has its own colours for them.
type Tone string

// The tones. The zero value is ordinary text.
const (
	Quiet Tone = "quiet"
	Busy  Tone = "busy"
	Good  Tone = "good"
	Warn  Tone = "warn"
	Bad   Tone = "bad"
)

// Label is a few words and their tone.
type Label struct {
	Text string
	Tone Tone
}

// Plain returns text without escape sequences or control characters, but for newline and tab.
func Plain(text string) string {
	if !strings.ContainsRune(text, ansi.ESC) {
		return cli.Plain(text)
	}
	return cli.Plain(ansi.Strip(text))
}

// Gist returns the first line of a text that says anything, cut to a length fit for a list.
func Gist(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return clip(strings.TrimSpace(line), 200)
}

func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}

// Ends returns a text cut in its middle to about so many bytes. A question is often its last sentence.
func Ends(bytes int, text string) string {
	if len(text) <= bytes {
		return text
	}
	end := strings.ToValidUTF8(text[len(text)-bytes/2:], "")
	return clip(text, bytes/2) + " " + end
}

// Span words a length of time. Only its first minute is counted in seconds, so that a view of
// a quiet fleet seldom has to be drawn again.
func Span(d time.Duration) string {
	switch m := int(d.Minutes()); {
	case m < 1:
		return fmt.Sprintf("%ds", max(0, int(d.Seconds())))
	case m < 60:
		return fmt.Sprintf("%dm", m)
	case m < 24*60:
		return fmt.Sprintf("%dh%02dm", m/60, m%60)
	default:
		return fmt.Sprintf("%dd%dh", m/(24*60), m/60%24)
	}
}

// Ago words the time since t.
func Ago(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return Span(time.Since(t))
}

// Clock words a moment in local time, with the date unless it is today's.
func Clock(t time.Time) string {
	t = t.Local()
	if t.Before(midnight(0)) || !t.Before(midnight(1)) {
		return t.Format("Jan 2 15:04")
	}
	return t.Format("15:04")
}

func midnight(days int) time.Time {
	year, month, day := time.Now().Date()
	return time.Date(year, month, day+days, 0, 0, 0, 0, time.Local)
}

// Cost words what usage has cost: blank when that is unknown, and after a "~" when it is a list price.
func Cost(u model.Usage) string {
	if u.USD == nil {
		return ""
	}
	text := fmt.Sprintf("$%.2f", *u.USD)
	if 0 < *u.USD && *u.USD < 0.005 {
		text = "<$0.01"
	}
	if u.Estimated {
		return "~" + text
	}
	return text
}

// Figure words a count in a few characters. Zero, which records use for unknown, is blank.
func Figure(n int64) string {
	switch {
	case n == 0:
		return ""
	case n < 1000:
		return strconv.FormatInt(n, 10)
	case n < 9950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}

// Count words a number of things.
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// Short abbreviates a commit or a generation.
func Short(hash string) string { return hash[:min(len(hash), 8)] }

func tilde(path string) string {
	if user, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, user+"/") {
		return "~" + path[len(user):]
	}
	return path
}

// Join puts a separator between the parts that are not empty.
func Join(separator string, parts ...string) string {
	var out string
	for _, part := range parts {
		if out != "" && part != "" {
			out += separator
		}
		out += part
	}
	return out
}

// Progress is how many of some steps are done.
type Progress struct{ Done, Total int }

// String is blank when there are no steps.
func (p Progress) String() string {
	if p.Total == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", p.Done, p.Total)
}
