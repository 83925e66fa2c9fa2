package confine

import (
	"regexp"
	"strings"
)

// Denial returns the line of a confined program's output that tells of a write which may
// have been denied, or "". The kernel tells only the program, so its own words are all there is to go by.
func Denial(output string) string {
	denial := regexp.MustCompile(`(?im)^.*(permission denied|\bEACCES\b|AccessDenied).*$`)
	lines := denial.FindAllString(output, 20)
	for _, line := range lines {
		if strings.Contains(line, "/") {
			return clip(line)
		}
	}
	if len(lines) > 0 {
		return clip(lines[0])
	}
	return ""
}

func clip(line string) string {
	return strings.ToValidUTF8(strings.TrimSpace(line[:min(len(line), 300)]), "")
}

// Explain words a line that Denial has returned, for the end of a message. It returns "" for none.
func Explain(denial string) string {
	if denial == "" {
		return ""
	}
	return "; the run is confined, which is the likely cause of “" + denial + "”; " +
		`to allow that write, add its directory to "writable" in the home's fleet.json`
}
