package audit

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"fleetkit/lib/task"
)

// evidence is what an auditor's answer is verified against.
type evidence struct {
	// material yields what the worker had a hand in: the diff, the checks' output, the commit's files.
	material    iter.Seq[string]
	claim       string   // The worker's answer, which proves nothing.
	toolOutputs []string // What the auditor's tools returned.
	changed     []string // The changed paths and lines, which are evidence however short they are.
}

func (e *examination) evidence(dir string, toolOutputs []string) evidence {
	v := evidence{claim: e.task.Run.Answer, toolOutputs: toolOutputs}
	// An auditor may quote the diff without the + and - that start its lines.
	var unmarked strings.Builder
	for line := range strings.Lines(e.diff) {
		namesFile := strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")
		if strings.ContainsAny(line[:1], "+-") && !namesFile {
			line = line[1:]
			v.changed = append(v.changed, line)
		}
		unmarked.WriteString(line)
	}
	texts := []string{e.diff, unmarked.String(), listChanges(e.changes)}
	for _, c := range e.changes {
		v.changed = append(v.changed, c.Path)
	}
	for _, c := range e.result.Checks {
		texts = append(texts, ansi.Strip(c.Output))
	}
	if e.task.Kind == task.Scout { // A scout's answer is its work.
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

// verify returns the ruling in an answer on n statements, or says why it does not count.
func (v evidence) verify(answer string, n int) (ruling, error) {
	r, err := parseRuling(answer)
	if err != nil {
		return r, err
	}
	notFound, copied := v.search(r)
	if copied {
		return r, errors.New("the object at the end of the answer is copied from the work under audit")
	}
	if r.Verdict != task.Approved {
		return r, nil
	}

	items := itemsByStatement(r.Items)
	var flaws []string
	for number := 1; number <= n; number++ {
		if flaw := v.flaw(items[number], notFound); flaw != "" {
			flaws = append(flaws, fmt.Sprintf("item %d %s", number, flaw))
		}
	}
	if flaws != nil {
		return r, errors.New("the approval lacks evidence: " + strings.Join(flaws, ", "))
	}
	if slices.ContainsFunc(r.Items, func(item task.Item) bool { return !item.Met }) {
		return r, errors.New("the approval has an item that is not met")
	}
	// An item that belongs to no statement was not verified, so it is not kept as evidence.
	r.Items = slices.DeleteFunc(r.Items, func(item task.Item) bool { return item.Item < 1 || item.Item > n })
	return r, nil
}

// search reads the evidence once. It returns the ruling's quotes that occur nowhere, and whether
// the ruling itself occurs in something that the worker wrote.
func (v evidence) search(r ruling) (notFound map[string]bool, copied bool) {
	notFound = map[string]bool{}
	for _, item := range r.Items {
		notFound[bareQuote(item.Quote)] = true
	}
	findQuotesIn := func(text string) {
		if len(notFound) > 0 {
			folded := foldSpace(text)
			maps.DeleteFunc(notFound, func(quote string, _ bool) bool { return strings.Contains(folded, quote) })
		}
	}

	object := withoutLayout(r.text)
	copied = strings.Contains(withoutLayout(v.claim), object)
	for text := range v.material {
		if !copied && strings.Contains(text, "verdict") {
			copied = strings.Contains(withoutLayout(text), object)
		}
		findQuotesIn(text)
	}
	for _, text := range v.toolOutputs {
		findQuotesIn(text)
	}
	return notFound, copied
}

// itemsByStatement groups an auditor's items by the number of the statement that they are on.
func itemsByStatement(items []task.Item) map[int][]task.Item {
	groups := map[int][]task.Item{}
	for _, item := range items {
		groups[item.Item] = append(groups[item.Item], item)
	}
	return groups
}

// flaw says why an approval's items on one statement do not prove it, or returns "".
func (v evidence) flaw(items []task.Item, notFound map[string]bool) string {
	if len(items) == 0 {
		return "is missing"
	}
	for _, item := range items {
		switch quote := bareQuote(item.Quote); {
		case !item.Met:
			return "is not met"
		case quote == "":
			return "has no quote"
		case v.trivial(quote):
			return "has a quote too short to prove anything"
		case notFound[quote]:
			return "has a quote that occurs nowhere"
		}
	}
	return ""
}

// trivial reports whether a quote could be found almost anywhere. Its letters and digits are
// counted in bytes, so that a script which says more in a character needs fewer of them.
func (v evidence) trivial(quote string) bool {
	const enough = 8
	substance := 0
	for _, r := range quote {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark, unicode.So) {
			substance += utf8.RuneLen(r)
		}
	}
	if substance == 0 {
		return true
	}
	return substance < enough && !v.isWholeChange(quote)
}

// isWholeChange reports whether a quote is a changed path, or a changed line with or without its + or -.
func (v evidence) isWholeChange(quote string) bool {
	unmarked := quote
	if strings.ContainsAny(quote[:1], "+-") {
		unmarked = foldSpace(quote[1:])
	}
	return slices.ContainsFunc(v.changed, func(line string) bool {
		line = foldSpace(line)
		return line == quote || line == unmarked
	})
}

// bareQuote folds a quote, without the code fence or backticks that a model may put around it.
func bareQuote(quote string) string {
	quote = strings.TrimSpace(quote)
	if strings.HasPrefix(quote, "`") && strings.HasSuffix(quote, "`") {
		if info, code, ok := strings.Cut(quote, "\n"); ok && strings.HasPrefix(info, "```") && len(strings.Fields(info)) == 1 {
			quote = code
		}
		quote = strings.Trim(quote, "`")
	}
	return foldSpace(quote)
}

func foldSpace(text string) string {
	return strings.Join(strings.Fields(strings.ToValidUTF8(text, "\uFFFD")), " ")
}

// withoutLayout drops what changes when JSON is laid out anew or taken out of a string literal.
func withoutLayout(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '\\' {
			return -1
		}
		return r
	}, text)
}
