package markdown

import (
	"strings"
	"unicode"
)

// label is the words with which a heading, a line or an item starts a contract.
type label struct {
	name   string // as it is written
	remark string // in brackets after it
	rest   string // what follows its colon

	// verification is set for "Validation" and "Verification", which have other meanings too.
	verification bool
}

// The parts of a label. A space in a name stands for any separator.
const (
	criteriaNames     = `done when|definition of done|(?:acceptance|success|completion|exit) criteri(?:a|on)|acceptance(?: scenarios)?`
	verificationNames = `(?:automated )?(?:validation|verification)(?: (?:commands?|steps|checks|checklist|criteria))?`

	ornament  = "[^\\pL`\"'“>|~\\[]*" // hashes, stars, digits and emoji
	shortcode = `(?::[a-z_]+:)?`
	numbering = `(?:(?:[ivx]+|[a-z])[.)]|(?:step|section|part|phase) \d+)?`
	remark    = `(\([^()]*\))?`
	trailer   = `(?:[\s\p{Z}\p{So}\p{Mn}\p{Cf}*_#?!…]|\.\.\.|\s:[a-z_]+:)*`
	colon     = `(?:[:：][*_]*|\s[-–—]\s|$)`
)

func withAnySeparator(names string) string {
	return strings.ReplaceAll(names, " ", `[\s\p{Z}\p{Pd}_]*`)
}

var (
	labelPattern = pattern(`(?i)^` + ornament + shortcode + ornament + numbering + ornament +
		`(?:(` + withAnySeparator(criteriaNames) + `)|(` + withAnySeparator(verificationNames) + `))` +
		trailer + remark + trailer + colon)
	mentionsLabel = pattern(`(?i)\b(?:` + withAnySeparator(`done when|definition of done|(?:acceptance|success) criteria|(?:validation|verification) commands`) + `)\b`)
	hasWords      = pattern("[\\pL\\pN`]")
)

// parseLabel returns the label that a text is, or nil.
func parseLabel(text string) *label {
	const longest = 200
	match := labelPattern().FindStringSubmatch(text[:min(len(text), longest)])
	if match == nil || len(match[0]) == longest {
		return nil
	}
	found := &label{name: match[1] + match[2], remark: match[3], verification: match[2] != ""}
	if rest := strings.TrimSpace(text[len(match[0]):]); hasWords().MatchString(rest) {
		found.rest = rest
	}
	// "Validation: no empty names" is a requirement, and belongs to the brief.
	if found.verification && found.rest != "" && !isCheck(found.rest) && commandIn(found.rest) == "" {
		return nil
	}
	return found
}

func (l *label) isDoneWhen() bool {
	letters := strings.FieldsFunc(l.name, func(r rune) bool { return !unicode.IsLetter(r) })
	return strings.EqualFold(strings.Join(letters, ""), "donewhen")
}
