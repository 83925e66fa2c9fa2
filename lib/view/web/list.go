package web

import (
	"slices"
	"strconv"
	"strings"

	"fleetkit/lib/view"
)

// list is one page of the runs that match a search.
type list struct {
	Query          string
	Runs           []*view.Run
	From, To, Of   int
	Earlier, Later string // links
}

func (p *page) list() list {
	l := list{Query: p.r.URL.Query().Get("q")}
	found := search(p.Runs, l.Query)
	n, _ := strconv.Atoi(p.r.URL.Query().Get("page"))
	pages := (len(found) + pageSize - 1) / pageSize
	n = max(1, min(n, pages))
	l.Of = len(found)
	l.From = (n-1)*pageSize + 1
	l.To = min(n*pageSize, l.Of)
	l.Runs = found[l.From-1 : l.To]
	if n > 1 {
		l.Earlier = p.link("page", n-1)
	}
	if l.To < l.Of {
		l.Later = p.link("page", n+1)
	}
	return l
}

// search returns the runs that have a query as one phrase or, if none has, those that have all its words.
// So "not landed" does not find a landed run for a "not" in its brief.
func search(runs []*view.Run, query string) []*view.Run {
	phrase := searchable(query)
	if phrase == "" {
		return runs
	}
	var withPhrase, withWords []*view.Run
	for _, r := range runs {
		text := searchable(textOf(r))
		lacks := func(word string) bool { return !strings.Contains(text, word) }
		if !lacks(phrase) {
			withPhrase = append(withPhrase, r)
		} else if !slices.ContainsFunc(strings.Fields(phrase), lacks) {
			withWords = append(withWords, r)
		}
	}
	if withPhrase != nil {
		return withPhrase
	}
	return withWords
}

// searchable leaves a text without the differences that a search ignores: case, hyphens and spacing.
func searchable(text string) string {
	text = strings.ReplaceAll(strings.ToLower(text), "-", " ")
	return strings.Join(strings.Fields(text), " ")
}

// textOf is what the pages say of a run, with all of its task.
func textOf(r *view.Run) string {
	parts := []string{r.ID, r.State.Text, r.Standing().Text, r.Verdict.Text, r.Task.Terms()}
	for _, fact := range r.Facts() {
		parts = append(parts, fact.Text)
	}
	if r.Model.Fallback {
		parts = append(parts, "fallback")
	}
	if r.Need != nil {
		parts = append(parts, r.Need.Reason)
	}
	return strings.Join(parts, " | ")
}
