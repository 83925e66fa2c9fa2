// Package manual derives man pages and shell completion from a command's definition.
package manual

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"fleetkit/lib/proc"
)

const exitStatus = `.SH EXIT STATUS
When outcomes are mixed, the first that applies:
.TP
.B 2
Refused: bad usage, input or config, or a retired or absent model.
.TP
.B 1
A task or an operation failed.
.TP
.B 3
A person is needed.
.TP
.B 75
Try later.
.TP
.B 0
All is well.
`

// Page returns a program's man page.
func Page(program *kong.Node, version string) string {
	var p page
	summary, _, _ := strings.Cut(program.Help, "\n")
	summary, _, _ = strings.Cut(summary, ". ")
	p.line(`.TH %s 1 "" "fleetkit %s"`, roff(strings.ToUpper(program.Name)), roff(version))
	p.line(".nh\n.ad l") // Hyphenation is off, since a flag that is split cannot be searched for.
	p.line(".SH NAME\n%s \\- %s", roff(program.Name), roff(strings.TrimSuffix(summary, ".")))
	p.line(".SH SYNOPSIS\n\\fB%s\\fR %s", roff(program.Name), roff(strings.TrimSpace(program.Summary())))
	p.line(".SH DESCRIPTION")
	p.prose(program.Help, program.Detail)
	p.line(".SH OPTIONS")
	p.options(program)
	for i, command := range program.Leaves(true) {
		if i == 0 {
			p.line(".SH COMMANDS")
		}
		p.line(".SS %s %s", roff(program.Name), roff(command.Summary()))
		p.prose(command.Help, command.Detail)
		p.options(command)
	}
	p.WriteString(exitStatus)
	p.line(".SH SEE ALSO\n%s(1)", roff(strings.Join(proc.Binaries, "(1), ")))
	p.line(".PP\nThe full manual is in share/doc/fleetkit, under the prefix that holds this page.")
	return p.String()
}

type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// prose sets help texts. As in --help, an indented paragraph is an example.
func (p *page) prose(texts ...string) {
	for paragraph := range strings.SplitSeq(strings.Join(texts, "\n\n"), "\n\n") {
		lines := strings.Split(strings.TrimSpace(paragraph), "\n")
		for i, line := range lines {
			lines[i] = roff(strings.TrimSpace(line))
		}
		switch text := strings.Join(lines, "\n"); {
		case text == "":
		case paragraph[0] == ' ' || paragraph[0] == '\t':
			p.line(".PP\n.RS 4\n.nf\n%s\n.fi\n.RE", text)
		default:
			p.line(".PP\n%s", text)
		}
	}
}

func (p *page) options(n *kong.Node) {
	for _, arg := range n.Positional {
		if arg.Help != "" {
			p.line(".TP\n\\fI%s\\fR\n%s", roff(arg.Summary()), roff(arg.Help))
		}
	}
	for _, flag := range n.Flags {
		if !flag.Hidden {
			names := append([]string{flag.String()}, spellings(flag)[1:]...)
			p.line(".TP\n\\fB%s\\fR\n%s", roff(strings.Join(names, ", ")), roff(flag.Help))
		}
	}
}

// roff escapes a line, so that roff does not take it for a request, and so that quotes and dashes
// that are copied from the page work in a shell.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(text)
	if strings.HasPrefix(text, ".") {
		return `\&` + text
	}
	return text
}
