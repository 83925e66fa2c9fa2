package audit

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"fleetkit/lib/task"
)

// evidence is what an auditor's answer is held against.
type evidence struct {
	// material yields what the worker had a hand in: the diff, the checks' output, the commit's files.
	material iter.Seq[string]
	claim    string   // the worker's answer, which proves nothing
	outputs  []string // of the auditor's tools
	whole    []string // changed paths and lines, which are evidence however short
}

func (e *exam) evidence(dir string, outputs []string) evidence {
	v := evidence{claim: e.task.Run.Answer, outputs: outputs}
	var unmarked strings.Builder // the diff as it is quoted without its + and -
	for line := range strings.Lines(e.diff) {
		if strings.ContainsAny(line[:1], "+-") && !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ ") {
			line = line[1:]
			v.whole = append(v.whole, line)
		}
		unmarked.WriteString(line)
	}
	texts := []string{e.diff, unmarked.String(), listChanges(e.changes)}
	for _, c := range e.changes {
		v.whole = append(v.whole, c.Path)
	}
	for _, c := range e.result.Checks {
		texts = append(texts, ansi.Strip(c.Output))
	}
	if e.task.Kind == task.Scout { // the report is the work
		texts = append(texts, v.claim)
	}
	v.material = func(yield func(string) bool) {
		for _, source := range []iter.Seq[string]{slices.Values(texts), contents(dir)} {
			for text := range source {
				if !yield(text) {
					return
				}
			}
		}
	}
	return v
}

// weigh returns the ruling in an answer on n statements, or says why it does not stand.
func (v evidence) weigh(answer string, n int) (ruling, error) {
	r, err := parseRuling(answer)
	if err != nil {
		return r, err
	}
	unseen := map[string]bool{}
	for _, item := range r.Items {
		unseen[bare(item.Quote)] = true
	}
	strike := func(text string) {
		for quote := range unseen {
			if strings.Contains(text, quote) {
				delete(unseen, quote)
			}
		}
	}
	object := squeeze(r.text)
	planted := strings.Contains(squeeze(v.claim), object)
	for text := range v.material {
		planted = planted || strings.Contains(text, "verdict") && strings.Contains(squeeze(text), object)
		if len(unseen) > 0 {
			strike(fold(text))
		}
	}
	for _, text := range v.outputs {
		strike(fold(text))
	}
	if planted {
		return r, errors.New("the object at the end of the answer is copied from the work under audit")
	}
	if r.Verdict != task.Approved {
		return r, nil
	}
	var flaws []string
	for number := 1; number <= n; number++ {
		if flaw := v.flaw(r.Items, number, unseen); flaw != "" {
			flaws = append(flaws, fmt.Sprintf("item %d %s", number, flaw))
		}
	}
	if flaws != nil {
		return r, errors.New("the approval lacks evidence: " + strings.Join(flaws, ", "))
	}
	// What is left over was not verified, so it is not kept as evidence.
	r.Items = slices.DeleteFunc(r.Items, func(item task.Item) bool { return item.Met && (item.Item < 1 || item.Item > n) })
	if slices.ContainsFunc(r.Items, func(item task.Item) bool { return !item.Met }) {
		return r, errors.New("the approval has an item that is not met")
	}
	return r, nil
}

// flaw says why an approval's items do not prove one statement, or returns "".
func (v evidence) flaw(items []task.Item, number int, unseen map[string]bool) string {
	flaw := "is missing"
	for _, item := range items {
		switch quote := bare(item.Quote); {
		case item.Item != number:
		case !item.Met:
			return "is not met"
		case quote == "":
			return "has no quote"
		case v.trivial(quote):
			return "has a quote too short to prove anything"
		case unseen[quote]:
			return "has a quote that occurs nowhere"
		default:
			flaw = ""
		}
	}
	return flaw
}

// trivial reports whether a quote could be found almost anywhere. Its letters and digits are
// counted in bytes, so that a script which says more in a character needs fewer of them.
func (v evidence) trivial(quote string) bool {
	const enough = 8
	substance := len(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark, unicode.So) {
			return r
		}
		return -1
	}, quote))
	isWhole := func(line string) bool {
		return fold(line) == quote || fold(line) == fold(quote[1:]) && strings.ContainsAny(quote[:1], "+-")
	}
	return substance == 0 || substance < enough && !slices.ContainsFunc(v.whole, isWhole)
}

// bare folds a quote, without the code fence or backticks that a model may put around it.
func bare(quote string) string {
	quote = strings.TrimSpace(quote)
	if strings.HasPrefix(quote, "`") && strings.HasSuffix(quote, "`") {
		if info, code, ok := strings.Cut(quote, "\n"); ok && strings.HasPrefix(info, "```") && len(strings.Fields(info)) == 1 {
			quote = code
		}
		quote = strings.Trim(quote, "`")
	}
	return fold(quote)
}

func fold(text string) string {
	return strings.Join(strings.Fields(strings.ToValidUTF8(text, "\uFFFD")), " ")
}

// squeeze drops what changes when JSON is laid out anew or taken out of a string literal.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '\\' {
			return -1
		}
		return r
	}, text)
}
