package markdown

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// maxNesting bounds lists and quotes, which cost time on every line for each level that is open.
// A list takes two levels. What is nested deeper is read as text.
const maxNesting = 32

// pattern compiles a regular expression at its first use, so that no command starts slower for it.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// blockParser reads CommonMark's blocks and leaves the text inside them alone. Of HTML it knows
// only comments, because any other tag would hide the lines below it, up to a blank one.
var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 1),
		util.Prioritized(parser.NewThematicBreakParser(), 2),
		util.Prioritized(onlyIf(isShallow, parser.NewListParser()), 3),
		util.Prioritized(parser.NewListItemParser(), 4),
		util.Prioritized(parser.NewCodeBlockParser(), 5),
		util.Prioritized(parser.NewATXHeadingParser(), 6),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 7),
		util.Prioritized(onlyIf(isShallow, parser.NewBlockquoteParser()), 8),
		util.Prioritized(onlyIf(startsComment, parser.NewHTMLBlockParser()), 9),
		util.Prioritized(parser.NewParagraphParser(), 10),
	))
})

// spanParser reads one line as a paragraph with code spans and HTML in it.
var spanParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1), util.Prioritized(parser.NewRawHTMLParser(), 2)))
})

// conditional opens a kind of block only where its condition holds.
type conditional struct {
	parser.BlockParser
	holds func(parent ast.Node, line []byte) bool
}

func onlyIf(holds func(parent ast.Node, line []byte) bool, inner parser.BlockParser) parser.BlockParser {
	return conditional{inner, holds}
}

// Open implements parser.BlockParser.
func (c conditional) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	if line, _ := reader.PeekLine(); !c.holds(parent, line) {
		return nil, parser.NoChildren
	}
	return c.BlockParser.Open(parent, reader, context)
}

func isShallow(parent ast.Node, _ []byte) bool {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	return depth <= maxNesting
}

func startsComment(_ ast.Node, line []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(line), []byte("<!--"))
}

// spans returns the code spans and the HTML of a trimmed line, among its plain text. A line too
// long to be a command is all plain text, since each backtick that is not closed costs a pass over it.
func spans(source []byte) iter.Seq[ast.Node] {
	if len(source) > maxScript {
		return slices.Values([]ast.Node{})
	}
	return spanParser().Parse(source).FirstChild().Children()
}

// withoutComments trims a line and removes its HTML comments. One inside backticks is code, and stays.
func withoutComments(line string) string {
	line = strings.TrimSpace(line)
	if !strings.Contains(line, "<!--") {
		return line
	}
	var kept strings.Builder
	source := []byte(line)
	next := 0
	for node := range spans(source) {
		html, ok := node.(*ast.RawHTML)
		if ok && bytes.HasPrefix(html.Value.Bytes(source), []byte("<!--")) {
			kept.WriteString(strings.TrimRight(line[next:html.Value.Index().Start], " "))
			next = html.Value.Index().Stop
		}
	}
	return strings.TrimSpace(kept.String() + line[next:])
}

// codeSpan is backticked text, with the rest of its line on either side.
type codeSpan struct {
	before, code, after string
}

// codeSpans returns those of a trimmed line.
func codeSpans(line string) []codeSpan {
	if !strings.Contains(line, "`") {
		return nil
	}
	var found []codeSpan
	source := []byte(line)
	for node := range spans(source) {
		if span, ok := node.(*ast.CodeSpan); ok {
			at := span.Value.Index()
			found = append(found, codeSpan{
				before: strings.TrimRight(line[:at.Start], "`"),
				code:   strings.TrimSpace(line[at.Start:at.Stop]),
				after:  strings.TrimLeft(line[at.Stop:], "`"),
			})
		}
	}
	return found
}

// withoutEmphasis removes the stars or underscores that stand around the whole of a text.
func withoutEmphasis(line string) string {
	for _, mark := range []string{"**", "__", "*", "_"} {
		inner, opened := strings.CutPrefix(line, mark)
		inner, closed := strings.CutSuffix(inner, mark)
		if opened && closed && !strings.Contains(inner, mark) {
			return strings.TrimSpace(inner)
		}
	}
	return line
}
