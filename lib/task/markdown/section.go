package markdown

import (
	"slices"
	"strings"

	"fleetkit/lib/task"
)

// leadIn is a subheading, or a line such as "Must not:", that says how to read what is under it.
type leadIn struct {
	block
	words  string
	hedged bool
}

// lineLevel ranks a lead-in that is no heading below every heading.
const lineLevel = 7

// section gathers the clauses under one label.
type section struct {
	*file
	clauses task.Contract
	leadIns []leadIn // outermost first

	// hedgedItems says, of each item that the present block stands inside, whether it is hedged.
	hedgedItems []bool

	// proseCounts is set when the section has no list or check, so that its paragraphs are its conditions.
	proseCounts bool
}

// readSection reads a label and the blocks that belong to it.
func (f *file) readSection(blocks []block) task.Contract {
	s := section{file: f, proseCounts: !slices.ContainsFunc(blocks, isCondition)}
	for i := 0; i < len(blocks); i++ {
		b := blocks[i]
		switch {
		case b.label != nil:
			s.addLabel(b)
		case b.kind == item:
			length := 1 + continuationLength(b, blocks[i+1:])
			s.addItem(blocks[i : i+length])
			i += length - 1
		case b.kind == fence && isScenario(b):
			s.addClause(b, strings.TrimSpace(b.text))
		case b.kind == fence:
			s.addFence(b, blocks[i-1])
		case b.kind == heading:
			s.addLeadIn(b, b.text)
		case b.kind == paragraph:
			s.addParagraph(b, b.depth > blocks[0].depth)
		}
	}
	return s.clauses
}

func isCondition(b block) bool {
	switch {
	case b.label != nil:
		return b.label.rest != "" && b.kind != heading
	case b.kind == item:
		return b.text != ""
	case b.kind == fence:
		return isShell(b) || isScenario(b)
	}
	return false
}

// isScenario reports whether a fence holds a "Given, When, Then", which is a statement.
func isScenario(b block) bool {
	return slices.Contains([]string{"gherkin", "cucumber", "feature"}, b.language) && strings.TrimSpace(b.text) != ""
}

// continuationLength counts the blocks that carry on an item's own text.
func continuationLength(start block, following []block) int {
	for i, b := range following {
		if b.depth <= start.depth || b.kind == item || b.label != nil || (b.kind == fence && isShell(b)) {
			return i
		}
	}
	return len(following)
}

func (s *section) addLabel(b block) {
	// The words after "Acceptance criteria:" in a heading name what the criteria are for.
	if b.kind == heading && !b.label.isDoneWhen() && !isCheck(b.label.rest) {
		s.addLeadIn(b, b.label.rest)
		return
	}
	s.addLeadIn(b, "")
	if b.label.rest != "" {
		s.addClause(b, b.label.rest)
	}
}

func (s *section) addLeadIn(b block, text string) {
	const longest = 120
	if b.kind != heading {
		b.level = lineLevel
	}
	// The first is the section's own label, which holds to the end.
	for len(s.leadIns) > 1 && s.leadIns[len(s.leadIns)-1].level >= b.level {
		s.leadIns = s.leadIns[:len(s.leadIns)-1]
	}
	s.hedgedItems = nil
	words := strings.TrimSuffix(withoutEmphasis(strings.TrimSuffix(text, ":")), ":")
	if isCheck(words) {
		s.addClause(b, words)
	} else if len(words) <= longest {
		hedged := isHedge(words) || (b.label != nil && isHedge(b.label.remark))
		s.leadIns = append(s.leadIns, leadIn{b, words, hedged})
	}
}

// addItem adds an item together with the blocks that carry on its text.
func (s *section) addItem(blocks []block) {
	var texts []string
	for _, b := range blocks {
		texts = append(texts, strings.TrimSpace(b.text))
	}
	text := strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), " ")
	whole := blocks[0]
	whole.last = blocks[len(blocks)-1].last
	s.hedgedItems = s.hedgedItems[:min(len(s.hedgedItems), whole.depth)]
	if strings.Trim(text, ".…") == "" {
		s.take(whole.first, whole.last)
	} else {
		s.addClause(whole, text)
	}
	s.hedgedItems = append(s.hedgedItems, isHedge(text))
}

// placeholder matches what a template leaves where no condition was written, and a lone HTML tag.
var placeholder = pattern(`(?i)^[\pP\s]*(?:none|n/a|tbd|todo|no response|</?\w+>)?[\pP\s]*$`)

func (s *section) addParagraph(b block, inList bool) {
	const shortLeadIn = 3 // words
	introduces := strings.HasSuffix(b.text, ":")
	switch {
	case placeholder().MatchString(b.text):
	case inList || isCheck(b.text):
		s.addClause(b, b.text)
	case introduces && (len(strings.Fields(b.text)) <= shortLeadIn || isHedge(b.text)):
		s.addLeadIn(b, b.text)
	case s.proseCounts:
		s.addClause(b, b.text)
	case withoutEmphasis(strings.TrimSuffix(b.text, ":")) != strings.TrimSuffix(b.text, ":"):
		s.addLeadIn(b, b.text)
	default:
		if command := commandIn(b.text); command != "" {
			s.notice(b.first, "`%.60s` is not run, because its paragraph is part of the brief; to run it, give it an item of its own", command)
		}
	}
}

// addClause adds a condition. A statement is given its lead-ins, without which "Must not:" and
// "delete files" would ask for the opposite of what was meant.
func (s *section) addClause(b block, text string) {
	clause := s.clause(b.first, text, s.isHedged())
	if clause.Run == "" {
		var words []string
		for _, lead := range s.leadIns {
			if lead.words != "" {
				words = append(words, lead.words)
			}
		}
		// A stray backtick in a lead-in must not join one in the text to make a check.
		if led := task.ParseClause(strings.Join(append(words, text), ": ")); led.Run == "" {
			clause = led
		}
	}
	s.clauses = append(s.clauses, clause)
	s.take(b.first, b.last)
	s.takeLeadIns()
}

func (s *section) takeLeadIns() {
	for _, lead := range s.leadIns {
		s.take(lead.first, lead.last)
	}
}

// isHedged reports whether what stands above a command says that it need not succeed.
func (s *section) isHedged() bool {
	return slices.Contains(s.hedgedItems, true) || slices.ContainsFunc(s.leadIns, func(lead leadIn) bool { return lead.hedged })
}

func (s *section) addFence(b, previous block) {
	underVerification := previous.label != nil && previous.label.verification
	if !isShell(b) && (b.language != "" || !underVerification) {
		s.notice(b.first, "this block is not run, because it is not marked as shell; open it with ```sh if it should be")
		return
	}
	s.hedgedItems = s.hedgedItems[:min(len(s.hedgedItems), b.depth)]
	shell, err := readShell(b)
	if err == nil && s.isHedged() {
		err = errHedged
	}
	if err != nil {
		s.notice(b.first, "this block is not run, because %v", err)
		return
	}
	if shell.hasOutput {
		s.notice(b.first, "only the exit status of these commands is checked; to check the output that is shown, pipe it to grep")
	}
	for _, command := range shell.checks {
		s.clauses = append(s.clauses, task.Clause{Run: command})
	}
	// A block that says more than its commands is left in the brief as well.
	if !shell.hasOutput && !shell.hasComments {
		s.take(b.first, b.last)
	}
	if len(shell.checks) > 0 {
		s.takeLeadIns()
	}
}
