package review

import (
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// script is an action's command as sh is given it. Our programs are those in the directory $0, and
// the person's words are the parameters, so that they are never read as shell or as flags.
type script struct {
	text   string
	blanks []string // what each parameter is for
}

func parse(command string) (s script) {
	var words []string
	previous := "|"
	for word := range strings.SplitSeq(command, " ") {
		name := placeholder(previous, word)
		parameter := fmt.Sprintf(`"$%d"`, len(s.blanks)+1)
		switch {
		case previous == "|" && slices.Contains(proc.Binaries, word):
			words = append(words, `"$0"/`+word)
		case name == "":
			words = append(words, word)
		case strings.HasPrefix(previous, "--"):
			words[len(words)-1] += "=" + parameter
		default:
			words = append(words, "--", parameter)
		}
		if name != "" {
			s.blanks = append(s.blanks, strings.ToLower(name))
		}
		previous = word
	}
	s.text = strings.Join(words, " ")
	return s
}

// placeholder returns the name of the one that a word is, or "". An id may be in capitals too, but is
// neither quoted nor the value of these flags.
func placeholder(previous, word string) string {
	if name := strings.Trim(word, "'"); name != word && slices.Contains(task.Placeholders, name) {
		return name
	}
	if flag := previous + " " + word; flag == "--into BRANCH" || flag == "--reword NUMBER" {
		return word
	}
	return ""
}

// Blanks names what the person must type before the action can be taken.
func (a Action) Blanks() []string { return parse(a.Command).blanks }
