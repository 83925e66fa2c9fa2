package markdown

import (
	"path"
	"slices"
	"strings"

	"fleetkit/lib/task"
)

// The words that may stand around a command without asking more of it than success. They are
// matched in lower case, with one space after each and no punctuation.
const (
	reference = `(?:(?:[a-z]{1,4} ?)?(?:\d+ )+)?` // such as "AC-2"
	orders    = `(?:(?:and|check|confirm|ensure|make sure|verify|that|run|running|execute|the|command) )*`
	subject   = `(?:(?:all|the|and|existing|new|full|unit|integration|e2e|tests?|suite|checks?|checking|type|types|typecheck|typechecking|lint|linter|linting|build|ci|code|project) )+`
	modal     = `(?:(?:it|and|command|should|must|shall|will|has to|needs to|still|also|all|now|continues to) )*`
	zero      = `(?:with )?(?:an? )?(?:exit |return )?(?:code |status )?(?:of |is )?(?:0|zero) (?:(?:exit )?(?:code|status) )?`
	well      = `(?:successfully|cleanly|ok|(?:without|without any|with no|with zero|with 0) (?:errors?|failures?)) `
	success   = `(?:(?:pass|passes|passing|succeed|succeeds|(?:(?:is|are|be|stays?|remains?) )?(?:green|successful|passing)) (?:` + well + `)?` +
		`|(?:runs?|completes?|finish|finishes|exits?|builds?|compiles?) ` + well +
		`|(?:exits?|(?:returns?|has|gives) (?:an? )?exit) ` + zero + `)`
)

var (
	onlyOrders    = pattern(`^` + reference + orders + `$`)
	successBefore = pattern(`^` + reference + orders + `(?:` + subject + `)?` + modal + success + orders + `$`)
	successAfter  = pattern(`^(?:` + modal + success + `)+$`)

	// A question mark, a cross or a strike-through changes the meaning, so those are not dropped.
	punctuation = pattern(`[\s\p{Z}*_.,:;!()#=>→✅✓✔\x{FE0F}\p{Pd}]+`)

	hedge = pattern(`(?i)\b(?:(?:must|should|shall|do|does|may|will) ?(?:not|n't)|never|(?:must|should|will|to|these|this|that|expected:?) (?:\w+ )?fails?|` +
		`manual(?:ly)?|optional(?:ly)?|examples?:|for example|out of scope|non-zero|no (?:output|match|matches|results)|(?:prints?|returns?|finds?|be) (?:nothing|empty))(?:\W|$)`)

	programName = pattern(`^(?:[a-z][a-z0-9_+-]*(?:\.\d+|\.sh)?|Rscript|[\w.$~{}-]*(?:/[\w.+-]+)+|\[\[?)$`)
)

// clause reads one condition, and says when it holds a command that will not be run.
// Where the text around it is hedged, a command that stands alone is no check.
func (f *file) clause(line int, text string, hedged bool) task.Clause {
	command, saysSuccess := checkIn(text)
	if command != "" && (saysSuccess || !hedged) {
		return task.Clause{Run: command}
	}
	if command != "" {
		f.notice(line, "`%.60s` is not run, because %v", command, errHedged)
		return task.Clause{Statement: text}
	}
	found := codeSpans(text)
	if len(found) == 1 && words(found[0].before)+words(found[0].after) == "" {
		f.notice(line, "`%.60s` alone is a statement for the auditor; if it is a command to run, write \"passes\" after it", found[0].code)
	} else if command := commandIn(text); command != "" {
		f.notice(line, "`%.60s` is not run, because more is said about it, so the auditor judges the item; to run it, give it an item of its own, with \"passes\" after it", command)
	}
	return task.Clause{Statement: text}
}

// isHedge reports whether a text begins by saying that the commands near it are not simply meant to succeed.
func isHedge(text string) bool {
	const read = 200
	return hedge().MatchString(text[:min(len(text), read)])
}

func isCheck(text string) bool {
	command, _ := checkIn(text)
	return command != ""
}

// checkIn returns the command of a text that is a check, and whether the text says in words that it succeeds.
func checkIn(text string) (command string, saysSuccess bool) {
	if released := task.ParseClause(text); released.Run != "" {
		return released.Run, true
	}
	found := codeSpans(text)
	if len(found) != 1 {
		return "", false
	}
	command = strings.TrimPrefix(found[0].code, prompt)
	before, after := words(found[0].before), words(found[0].after)
	saidBefore := successBefore().MatchString(before)
	saidAfter := successAfter().MatchString(after)
	saysMore := (!saidBefore && !onlyOrders().MatchString(before)) || (!saidAfter && after != "")
	if saysMore {
		return "", false
	}
	saysSuccess = saidBefore || saidAfter
	if isCommandLine(command) || (saysSuccess && isProgram(command)) {
		return command, saysSuccess
	}
	return "", false
}

// words returns a text in the form that the patterns above match.
func words(text string) string {
	return strings.TrimLeft(punctuation().ReplaceAllString(strings.ToLower(text)+" ", " "), " ")
}

// commandIn returns a command that a statement mentions: one with arguments, or a program's name that it starts with.
func commandIn(text string) string {
	for _, span := range codeSpans(text) {
		if isCommandLine(strings.TrimPrefix(span.code, prompt)) || (span.before == "" && isProgram(span.code)) {
			return span.code
		}
	}
	return ""
}

// isProgram tells a word that could be run from the name of a file, a route, a flag or a type.
func isProgram(word string) bool {
	if !programName().MatchString(word) {
		return false
	}
	if strings.HasPrefix(word, "./") || !strings.Contains(word, "/") {
		return true
	}
	if strings.HasPrefix(word, "/") {
		return strings.Contains(word, "bin/")
	}
	return slices.Contains([]string{"", ".sh", ".bash", ".py"}, path.Ext(word))
}
