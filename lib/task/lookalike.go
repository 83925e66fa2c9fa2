package task

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
)

// synonyms lists, for each key of ours, what people and other tools call it, in loose spelling.
var synonyms = sync.OnceValue(func() map[string]string {
	meant := map[string]string{}
	for key, words := range map[string]string{
		"brief":         "description prompt instructions",
		"done_when":     "check checks acceptance acceptancecriteria criteria successcriteria definitionofdone dod contract claim claims verify verification validate validation test tests testcommand",
		"needs":         "depends dependson dependency dependencies deps requires blockedby after",
		"use":           "model models harness role agent provider profile chain",
		"setup":         "install prepare bootstrap setupcommand",
		"copy":          "copies copyfiles",
		"protect":       "protected protectedfiles protectedpaths readonly donottouch",
		"repo":          "repository cwd workdir",
		"base":          "branch basebranch baseref",
		"budget":        "maxcost maxtokens maxusd maxtime timelimit",
		checkTimeoutKey: "timeout",
		labelsKey:       "tag tags",
	} {
		for word := range strings.FieldsSeq(words) {
			meant[word] = key
		}
	}
	return meant
})

// projectKeys mean something only in the project file.
var projectKeys = []string{"check_jobs", "confine", "fresh_base", "land"}

// ordinaryWords are a letter or two from a key of ours, and yet mean something else.
var ordinaryWords = []string{"project", "planned", "designer", "line", "late", "role", "repro", "rules", "seeds", "user", "used", "users"}

// Notices says what in a task looks like an instruction, and is not applied.
func (t *Task) Notices() []string {
	var notices []string
	for _, field := range t.fields {
		if isEmpty(field.Value) {
			continue
		}
		if slices.Contains(projectKeys, field.Name) {
			notices = append(notices, fmt.Sprintf("the key %q is ignored on a task; it belongs in %s", field.Name, ProjectFile))
		} else if key := keyMeant(field.Name, field.Value); key != "" {
			notices = append(notices, fmt.Sprintf("the key %.80q is ignored; if it is meant for fleetkit, write it as %q", field.Name, key))
		}
	}
	for _, notice := range []string{t.CheckTimeoutNotice(), t.LadderNotice()} {
		if notice != "" {
			notices = append(notices, notice)
		}
	}
	return notices
}

// keyMeant returns the key of ours that another key looks like, or "".
func keyMeant(name string, value jsontext.Value) string {
	loose := looseSpelling(name)
	_, refused := keysByLooseSpelling()[loose]
	namesTrackerMilestone := loose == "milestone" && value.Kind() != '['
	switch {
	case refused, slices.Contains(LenientKeys, name), loose == looseSpelling(checkTimeoutKey):
		return "" // It is applied, or another message deals with it.
	case synonyms()[loose] != "":
		return synonyms()[loose]
	case namesTrackerMilestone, slices.Contains(ordinaryWords, loose):
		return ""
	}
	for _, key := range Keys() {
		if isTypo(loose, key) {
			return key
		}
	}
	return ""
}

// isTypo reports whether a word, in loose spelling, is a slip for a key. The shorter the key, the
// more words are close to it by chance, so the fewer slips are allowed.
func isTypo(word, key string) bool {
	const short, long = 4, 8
	if word == "" || word[0] != key[0] || len(word) > len(key)+2 {
		return false
	}
	key = looseSpelling(key)
	switch {
	case sameLetters(word, key), word == key+"s":
		return true
	case len(key) <= short:
		return false
	case len(key) < long:
		return fault.Distance(word, key) <= 1
	}
	return fault.Distance(word, key) <= 2
}

func sameLetters(a, b string) bool {
	sorted := func(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }
	return len(a) == len(b) && slices.Equal(sorted(a), sorted(b))
}

func isEmpty(value jsontext.Value) bool {
	return slices.Contains([]string{"null", `""`, "[]", "{}"}, string(value))
}
