package markdown

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"fleetkit/lib/proc"
)

const prompt = "$ "

// maxScript is well below what one argument of sh may hold, and bounds the parser's recursion.
const maxScript = 32 << 10

var errLong = errors.New("it is over the limit of 32 KiB; keep it as a script in the repository, and name that")

var errHedged = errors.New(`the words near it say that it need not succeed, or is run by hand; list each command that must succeed as an item, with "passes" after it`)

// shellBlock is what a fence of commands asks for.
type shellBlock struct {
	checks      []string
	hasComments bool
	hasOutput   bool
}

func isShell(b block) bool {
	languages := []string{"sh", "bash", "zsh", "shell", "shellscript", "console", "terminal", "shell-session", "sh-session", "shellsession"}
	return slices.Contains(languages, b.language) || (b.language == "" && strings.HasPrefix(strings.TrimSpace(b.text), prompt))
}

func parseShell(script string, dialect syntax.LangVariant) (*syntax.File, error) {
	if len(script) > maxScript {
		return nil, errLong
	}
	parsed, err := syntax.NewParser(syntax.Variant(dialect), syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	// To a shell, "tool <file> out" is two redirections.
	for node := range syntax.Preorder(parsed) {
		input, ok := node.(*syntax.Redirect)
		if ok && input.Op == syntax.RdrIn && strings.HasPrefix(script[input.End().Offset():], ">") {
			return nil, fmt.Errorf("%s: <%s> is a placeholder", input.Pos(), input.Word.Lit())
		}
	}
	return parsed, nil
}

// readShell makes a check of each command in a fence. Commands that depend on one another, through
// a directory or a variable, become one script. The error completes "it is not run, because".
func readShell(b block) (shellBlock, error) {
	if len(b.text) > maxScript {
		return shellBlock{}, errLong
	}
	script, hasOutput := withoutPrompts(b.text)
	parsed, err := parseShell(script, syntax.LangBash)
	if err != nil {
		return shellBlock{}, fmt.Errorf("it is no script (at its own line %w); mend it, or fill in its placeholders", err)
	}
	comments := commentsOf(parsed)
	if hedge().MatchString(comments) {
		return shellBlock{}, errHedged
	}
	shell := shellBlock{hasComments: comments != "", hasOutput: hasOutput}
	_, err = parseShell(script, syntax.LangPOSIX)
	isPOSIX := err == nil
	if isPOSIX && areIndependent(parsed.Stmts) {
		for _, statement := range parsed.Stmts {
			shell.checks = append(shell.checks, strings.TrimSuffix(script[statement.Pos().Offset():statement.End().Offset()], ";"))
		}
		return shell, nil
	}
	check := stoppingAtFailure(parsed)
	if !isPOSIX || b.language == "bash" || b.language == "zsh" || bashBuiltin().MatchString(check) {
		check = "bash -c " + proc.Quote(check)
	}
	shell.checks = []string{check}
	return shell, nil
}

// bashBuiltin matches what is good syntax to a plain sh, but no command there.
var bashBuiltin = pattern(`(?m)(?:^|[\s;(])(?:source|pushd|shopt|declare|\[\[|pipefail)(?:\s|$)`)

// withoutPrompts returns the commands of a transcript, in which a line with no prompt is output
// unless the command above it is unfinished. A text with no prompt is all commands.
func withoutPrompts(text string) (script string, hasOutput bool) {
	lines := strings.Split(text, "\n")
	if !slices.ContainsFunc(lines, func(l string) bool { return strings.HasPrefix(strings.TrimSpace(l), prompt) }) {
		return text, false
	}
	var commands strings.Builder
	var unfinished []string
	for _, l := range lines {
		typed, prompted := strings.CutPrefix(strings.TrimSpace(l), prompt)
		switch {
		case len(unfinished) > 0:
			typed = strings.TrimPrefix(l, "> ")
		case !prompted && typed != "" && !strings.HasPrefix(typed, "#"):
			hasOutput = true
			continue
		}
		commands.WriteString(typed + "\n")
		unfinished = append(unfinished, typed)
		if !goesOn(unfinished) {
			unfinished = nil
		}
	}
	return commands.String(), hasOutput
}

// goesOn reports whether a shell would ask for more after these lines.
func goesOn(lines []string) bool {
	const longest = 100 // The lines are parsed again for each that is added.
	if len(lines) > longest || strings.HasSuffix(lines[len(lines)-1], `\`) {
		return true
	}
	_, err := parseShell(strings.Join(lines, "\n")+"\n", syntax.LangBash)
	return syntax.IsIncomplete(err)
}

func commentsOf(parsed *syntax.File) string {
	var comments strings.Builder
	for node := range syntax.Preorder(parsed) {
		if comment, ok := node.(*syntax.Comment); ok {
			comments.WriteString(comment.Text + "\n")
		}
	}
	return comments.String()
}

// areIndependent reports whether each statement means the same in a shell of its own.
func areIndependent(statements []*syntax.Stmt) bool {
	// Lines that all begin with "cd DIR &&" are each written from the top of the repository.
	eachStartsOver := !slices.ContainsFunc(statements, func(s *syntax.Stmt) bool { return !startsInDirectory(s) })
	for _, statement := range statements {
		for node := range syntax.Preorder(statement) {
			if sharesState(node, eachStartsOver) {
				return false
			}
		}
	}
	return true
}

// sharesState reports whether a part of a statement reaches other statements, or has commands inside it that could fail unseen.
func sharesState(node syntax.Node, mayChangeDirectory bool) bool {
	switch node := node.(type) {
	case *syntax.CallExpr:
		if len(node.Args) == 0 {
			return true
		}
		builtins := []string{".", "source", "set", "unset", "eval", "exec", "exit", "trap", "umask", "ulimit", "alias", "read", "shopt", "pushd", "nvm", "conda", "module"}
		name := node.Args[0].Lit()
		return slices.Contains(builtins, name) || (name == "cd" && !mayChangeDirectory)
	case *syntax.Stmt:
		return node.Background
	case *syntax.Redirect:
		return node.Hdoc != nil
	case *syntax.ParamExp:
		return node.Param != nil && node.Param.Value == "?"
	case *syntax.Subshell:
		return len(node.Stmts) > 1
	case *syntax.BinaryCmd:
		return false
	case syntax.Command:
		return true
	}
	return false
}

func startsInDirectory(statement *syntax.Stmt) bool {
	chain, chained := statement.Cmd.(*syntax.BinaryCmd)
	if !chained {
		return false
	}
	if call, ok := chain.X.Cmd.(*syntax.CallExpr); ok {
		return len(call.Args) == 2 && call.Args[0].Lit() == "cd" && !strings.HasPrefix(call.Args[1].Lit(), "..")
	}
	return startsInDirectory(chain.X)
}

// stoppingAtFailure returns a script that fails with the first of its statements that does.
func stoppingAtFailure(parsed *syntax.File) string {
	var script strings.Builder
	script.WriteString("set -e\n")
	printer := syntax.NewPrinter(syntax.Indent(2))
	for i, statement := range parsed.Stmts {
		statement.Comments = nil
		_ = printer.Print(&script, statement) // A Builder takes every write, and the statement was just parsed.
		script.WriteString("\n")
		// set -e overlooks a failure after "!" and before "&&".
		chain, chained := statement.Cmd.(*syntax.BinaryCmd)
		overlooked := statement.Negated || (chained && chain.Op != syntax.Pipe)
		if overlooked && i < len(parsed.Stmts)-1 {
			script.WriteString("test $? -eq 0\n")
		}
	}
	return strings.TrimSpace(script.String())
}

// isCommandLine reports whether backticked text reads as a program with arguments, and not as code,
// a request or a setting: `x = 1`, `GET /users` and `status: done` do not.
func isCommandLine(code string) bool {
	if !strings.ContainsAny(code, " \t") {
		return false
	}
	parsed, err := parseShell(code, syntax.LangPOSIX)
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(parsed) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		name := call.Args[0].Lit()
		if len(call.Args) > 1 && strings.Trim(call.Args[1].Lit(), "=!:") == "" && strings.Contains(call.Args[1].Lit(), "=") {
			return false
		}
		isComparison := len(call.Args) == 1 && len(parsed.Stmts[0].Redirs) > 0
		return isProgram(name) && !isComparison && !slices.Contains(codeKeywords, name)
	}
	return false
}

// codeKeywords start a line of a program's source, and no check.
var codeKeywords = []string{"import", "from", "export", "const", "let", "var", "func", "fn", "pub", "def", "class", "interface", "struct", "enum", "type", "return", "async", "await", "new", "use", "package"}
