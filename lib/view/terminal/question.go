package terminal

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"fleetkit/lib/review"
)

// question is an action that has been chosen, and may wait for the person's words or their confirmation.
type question struct {
	item      review.Item
	action    review.Action
	words     []string // one for each of the action's blanks
	at        int      // the word that is being typed
	confirmed bool
}

// newQuestion begins with the words of an earlier try that has failed, if there are any.
func newQuestion(item review.Item, action review.Action, unsent []string) *question {
	words := make([]string, len(action.Blanks()))
	copy(words, unsent)
	return &question{item: item, action: action, words: words, confirmed: !action.Confirm}
}

func (q *question) answered() bool { return q.confirmed && q.at == len(q.words) }

// press edits the word that is being typed, and reports whether the key cancels the action.
func (q *question) press(key string, pasted bool) (cancelled bool) {
	if !pasted && (key == escape || key == ctrlC) {
		return true
	}
	if !q.confirmed {
		q.confirmed = key == enter && !pasted
		return false
	}
	word := &q.words[q.at]
	switch {
	case pasted && (key == enter || key == "\n"):
		*word += "\n"
	case key == enter && strings.TrimSpace(*word) != "":
		*word = strings.TrimSpace(*word)
		q.at++
	case key == "\x7f", key == "\b":
		_, size := utf8.DecodeLastRuneInString(*word)
		*word = (*word)[:len(*word)-size]
	case key == ctrlU:
		*word = ""
	case key >= " ", pasted && key == "\t":
		*word += key
	}
	return false
}

func (q *question) draw(s *sheet) {
	if !q.confirmed {
		s.line(bold(fmt.Sprintf("%s %s?", q.action.Name, q.item.ID)), quiet(" · enter confirms · esc cancels"))
		return
	}
	s.line(quiet(fmt.Sprintf("%s %s · enter sends · esc cancels", q.action.Name, q.item.ID)))
	s.wrap(bold(q.action.Blanks()[q.at]+": "), plain(q.words[q.at]+"█"), 0)
}

// draft names an action on a task, whose words are kept if it fails.
type draft struct{ task, action string }

func draftOf(item review.Item, action review.Action) draft { return draft{item.Key(), action.Name} }
