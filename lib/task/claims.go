package task

import (
	"slices"
	"strings"
	"unicode"
)

// The phrases by which a worker's summary is understood. They are matched on plainWords.
var (
	nothingPhrases = []string{
		"", "none", "nothing", "n a", "na", "no", "nil", "null", "none known", "none found", "none identified", "none needed",
		"none outstanding", "none at this time", "no issues", "no known issues", "nothing unresolved", "nothing outstanding",
		"no files", "no changes", "no change",
	}
	unfinishedPhrases = []string{
		"blocked", "stuck", "partly", "partial", "partially", "incomplete", "unfinished", "not done", "not yet", "waiting",
		"need", "cannot", "can t", "could not", "couldn t", "unable", "failed", "in progress",
	}
	successPhrases = []string{"pass", "passes", "passed", "passing", "green", "succeed", "succeeds", "done", "complete", "works"}
	doubtPhrases   = []string{
		"but", "though", "although", "however", "except", "apart", "other", "only", "most", "some", "still", "until", "unless", "if", "once",
		"when", "after", "without", "no", "not", "t", "never", "should", "may", "might", "skip", "skipped", "fail", "fails", "failing",
	}
	offerPhrases = []string{
		"anything else", "any other changes", "any further", "would you also like", "would you like me to", "want me to also",
		"shall i also", "should i also", "let me know",
	}
	noChangePhrases = []string{
		"no change", "no changes", "nothing needs", "nothing needed", "nothing to change", "nothing to do", "nothing to fix", "already",
	}
)

// plainWords returns the words of a text in lower case, with one space between them and no marks.
func plainWords(text string) string {
	isMark := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), isMark), " ")
}

func mentions(text string, phrases []string) bool {
	words := " " + plainWords(text) + " "
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words, " "+phrase+" ") })
}

// SaysNothing reports whether a text is a model's way of leaving a field empty, such as "None." or "n/a".
func SaysNothing(text string) bool { return slices.Contains(nothingPhrases, plainWords(text)) }

// Unresolved returns what the worker says that it has left undone, if anything.
func (r *Run) Unresolved() string {
	if r.Summary == nil || leavesNothing(r.Summary.Unresolved) {
		return ""
	}
	return r.Summary.Unresolved
}

// leavesNothing is SaysNothing that also allows short reassurances to follow, as in "None. All checks pass."
func leavesNothing(text string) bool {
	if SaysNothing(text) {
		return true
	}
	clauses := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(".;,:(\n—–", r) })
	clauses = slices.DeleteFunc(clauses, func(clause string) bool { return plainWords(clause) == "" })
	return SaysNothing(clauses[0]) && !slices.ContainsFunc(clauses[1:], raisesDoubt)
}

func raisesDoubt(clause string) bool {
	const longest = 6 // words
	isPlainSuccess := mentions(clause, successPhrases) && len(strings.Fields(clause)) <= longest
	return !isPlainSuccess || mentions(clause, doubtPhrases) || mentions(clause, unfinishedPhrases)
}

// ClaimsNoChange reports whether the worker says that it changed nothing on purpose.
func (r *Run) ClaimsNoChange() bool {
	saysSo := r.Summary != nil && r.Summary.Changed != "" && SaysNothing(r.Summary.Changed)
	return saysSo || mentions(r.Answer, noChangePhrases)
}

// closesPolitely reports whether a question after a summary leaves the work finished. In doubt it
// does not, since a needless wait costs less than a decision that nobody made.
func (s *Summary) closesPolitely(question string) bool {
	if len(s.Missing) > 0 || mentions(s.Outcome, unfinishedPhrases) {
		return false
	}
	nothingIsLeft := leavesNothing(s.Unresolved) && !SaysNothing(s.Changed)
	return nothingIsLeft || mentions(question, offerPhrases)
}
