package audit

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"fleetkit/lib/task"
)

// evidence is what an auditor's answer is verified against.
type evidence struct {
	statements int
	dir        string // the checkout
	diff       string // the file with the diff
	checks     []task.Check
	files      iter.Seq[listedFile]
	log        []string
	changed    []string // the paths, sorted
	report     string   // a scout's answer, which is its work
	claims     []string // what the worker says of its work, and all else in the prompt
	tools      []string // what the auditor's tools returned
}

func (e *examination) evidence(dir, question string) evidence {
	v := evidence{
		statements: len(e.task.Statements()), dir: dir, diff: e.patch.path, checks: e.result.Checks,
		claims: []string{e.task.Run.Answer, question}, files: e.change.listFiles(e.patch),
	}

	for _, edit := range e.change.edits {
		v.changed = append(v.changed, edit.Path)
	}

	// A message alone is the worker's word. With its commit's id, it shows what the log says.
	for _, commit := range e.change.history {
		v.log = append(v.log, logLine(commit))
		v.claims = append(v.claims, commit.Message)
	}
	if e.task.Kind == task.Scout {
		v.report = e.task.Run.Answer
	}
	return v
}

// search reads the evidence once, for the rulings of an answer and for the quotes of the last.
func (v evidence) search(answer string, rulings []ruling) *finder {
	f := newFinder()
	if len(rulings) == 0 {
		return f
	}
	for _, r := range rulings {
		f.want(answer[r.start:r.end])
	}
	for _, item := range rulings[len(rulings)-1].items {
		for _, text := range append(quotedPieces(item.Quote), item.Quote) {
			f.want(text)
		}
	}

	if diff, err := os.Open(v.diff); err == nil { // There is none where nothing was changed.
		f.read(diff, inWork, true)
		diff.Close()
	}

	// The lines of the two lists count only as a whole, since they are partly our words.
	for file := range v.files {
		for _, line := range []string{file.String(), file.what + ": " + file.path, file.path} {
			f.readLine(line, inWork)
		}
	}
	for _, line := range v.log {
		f.readLine(line, inWork)
	}
	for _, check := range v.checks {
		f.read(strings.NewReader(transcript(check)), inWork, false)
		f.readLine(check.Run, inWork)
	}
	f.read(strings.NewReader(v.report), inWork, false)
	for _, claim := range v.claims {
		f.read(strings.NewReader(claim), inClaim, false)
	}
	for _, output := range v.tools {
		f.read(strings.NewReader(output), inTools, false)
	}
	for _, file := range contents(v.dir, maxSearched) {
		f.read(file, inTree, false)
	}
	return f
}

// copied reports whether a ruling occurs in something that the worker had a hand in.
func (f *finder) copied(object string) bool { return f.anywhere(object)&^inTools != 0 }

func (f *finder) inToolOutput(object string) bool { return f.anywhere(object)&inTools != 0 }

// prove returns an approval's items, or says which statements they do not prove.
func (v evidence) prove(items []task.Item, found *finder) ([]task.Item, error) {
	// An item that belongs to no statement is not verified, so it is not kept as evidence.
	items = slices.DeleteFunc(items, func(item task.Item) bool { return item.Item < 1 || item.Item > v.statements })
	flaws := map[int]string{}
	for n := 1; n <= v.statements; n++ {
		flaws[n] = "is missing"
	}
	for _, item := range items {
		delete(flaws, item.Item)
	}
	provenBy := map[string]int{}
	for i := range items {
		item := &items[i]
		flaw, ofWork := v.flaw(item, found)

		// Only the work itself can show two things at once.
		key := squeeze(item.Evidence())
		if first, used := provenBy[key]; flaw == "" && !ofWork && used && first != item.Item {
			flaw = fmt.Sprintf("repeats the evidence of item %d, which says nothing of the change", first)
		} else if !used {
			provenBy[key] = item.Item
		}
		if flaw != "" {
			flaws[item.Item] = flaw
		}
	}

	var lines []string
	for n := 1; n <= v.statements; n++ {
		if flaws[n] != "" {
			lines = append(lines, fmt.Sprintf("item %d %s", n, flaws[n]))
		}
	}
	if lines != nil {
		return nil, errors.New("the approval lacks evidence: " + abridge(lines))
	}
	return items, nil
}

// flaw says why an item's evidence does not stand, or returns "". All that it offers must stand.
// A check that it cites by number is given its command.
func (v evidence) flaw(item *task.Item, found *finder) (flaw string, ofWork bool) {
	if item.Quote == "" && item.Check == "" && item.Absent == nil {
		return "has no quote, check or search", false
	}
	if item.Check != "" {
		command := v.citedCheck(item.Check)
		if command == "" {
			return fmt.Sprintf("cites a check that was not run: %.200q", item.Check), false
		}
		item.Check = command
		ofWork = true
	}
	if item.Absent != nil {
		if flaw := v.repeat(*item.Absent); flaw != "" {
			return flaw, false
		}
	}
	if item.Quote == "" {
		return "", ofWork
	}
	flaw, at := found.quote(item.Quote)
	quotesWork := at&inWork != 0 && !boilerplate().MatchString(item.Quote)
	return flaw, ofWork || quotesWork
}

// citedCheck returns the command of the check that has this number or command, or "".
func (v evidence) citedCheck(cited string) string {
	cited = strings.TrimPrefix(bareQuote(cited), "$ ")
	for i, check := range v.checks {
		n := strconv.Itoa(i + 1)
		if slices.Contains([]string{n, "check" + n}, squeeze(strings.ToLower(cited))) || squeeze(cited) == squeeze(check.Run) {
			return check.Run
		}
	}
	return ""
}

var (
	pieceBreak = lazily(`\n|\[?(\.\.\.|…)\]?| / |; `)
	// location is how tools say where a line is: "a.go:12:", "a.go: " or "12:".
	location    = lazily(`^\s*([\w./-]+:\d+([-:]\d+)?[:\s]|[\w./-]+\.\w+:\s|L?\d+([:|→\t]| \||  ))`)
	plainWord   = lazily(`^\W*([A-Za-z][a-z]*|(new|deleted) file mode \d*)\W*$`)
	boilerplate = lazily(`(?i)copyright|licen[sc]e|permission is hereby|all rights reserved`)
)

// quotedPieces splits a quote where a model may have left something out, or joined two places.
func quotedPieces(quote string) (pieces []string) {
	for _, piece := range pieceBreak().Split(quote, -1) {
		piece = bareQuote(strings.TrimSpace(location().ReplaceAllString(piece, "")))
		if uncomment(squeeze(piece)) != "" {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// quote says why a quote proves nothing, or else where it is. It stands if it is found whole, or if
// all its pieces are found and one of them has substance.
func (f *finder) quote(quote string) (flaw string, at place) {
	if at := f.substantial(quote); at != 0 {
		return "", at
	}
	for _, piece := range quotedPieces(quote) {
		if f.anywhere(piece)&anyEvidence == 0 && (substance(piece) >= enough || piece != quote) {
			return fmt.Sprintf("has a quote that occurs nowhere: %.200q", piece), 0
		}
		at |= f.substantial(piece)
	}
	if at == 0 {
		return fmt.Sprintf("has a quote too short to prove anything: %.200q", quote), 0
	}
	return "", at
}

// enough is the substance of a text that is not found almost anywhere.
const enough = 8

// substantial returns the places in which a text counts as evidence. A short one must be a whole line.
func (f *finder) substantial(text string) place {
	switch n, oneWord := substance(text), plainWord().MatchString(text); {
	case n >= enough && !oneWord:
		return f.anywhere(text) & anyEvidence
	case n >= enough/2 && !oneWord:
		return f.asLine(text) & anyEvidence
	case n > 0:
		return f.asLine(text) & inWork
	}
	return 0
}

// substance counts letters and digits in bytes, so that a script which says more in a character needs fewer of them.
func substance(text string) (n int) {
	for _, r := range text {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark, unicode.So) {
			n += utf8.RuneLen(r)
		}
	}
	return n
}
