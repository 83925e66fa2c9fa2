package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/text"
)

type kind int

const (
	paragraph kind = iota
	heading
	item // the first paragraph of a list's item
	fence
	comment
	rule
	quoted // a quotation or indented code, in which nothing is ours to read
)

// block is a run of whole lines. The blocks of a file form a flat list, in the file's order.
type block struct {
	kind        kind
	first, last int    // its lines
	depth       int    // how many list items it stands inside
	level       int    // of a heading
	language    string // of a fence

	// text has no markers and no comments. It is one line, except in a fence.
	text string

	label      *label // set if the text is one
	inContract bool
}

// line is the text of one line of the file, without the markers of the blocks around it.
type line struct {
	number int
	text   string
}

// flattener turns goldmark's tree into blocks.
type flattener struct {
	*file
	lines      []string // the file's, as they are seen
	source     []byte
	firstLine  int   // the line of the file with which source begins
	lineStarts []int // offsets into source
	blocks     []block

	hashNumbered bool // An item has begun with "#1", so a later "#2" is a number and no issue.
}

// blocks returns the blocks of the lines from start on.
func (f *file) blocks(start int) []block {
	fl := flattener{file: f, firstLine: start}
	for _, written := range f.lines {
		fl.lines = append(fl.lines, asSeen(written))
	}
	for _, seen := range fl.lines[start:] {
		fl.lineStarts = append(fl.lineStarts, len(fl.source))
		fl.source = append(append(fl.source, seen...), '\n')
	}
	fl.addChildren(blockParser().Parse(fl.source), 0)
	return fl.blocks
}

var unseen = pattern(`\x1b\[[0-9;]*m|[\x{200b}\x{feff}]`)

// asSeen removes what a paste from a web page or a terminal brings along unseen, and would
// hide a bullet or break a command.
func asSeen(line string) string {
	if strings.ContainsAny(line, "\x1b\u200b\ufeff") {
		line = unseen().ReplaceAllString(line, "")
	}

	// Issue templates fold a section away under its label.
	if _, folded, found := strings.Cut(line, "<summary>"); found && strings.HasPrefix(line, "<") {
		line = strings.TrimSuffix(strings.TrimSpace(folded), "</summary>")
	}
	return strings.TrimRight(strings.ReplaceAll(line, "\u00a0", " "), " \t")
}

func (fl *flattener) lineAt(offset int) int {
	index, _ := slices.BinarySearch(fl.lineStarts, offset+1)
	return fl.firstLine + index - 1
}

func (fl *flattener) linesOf(segments []text.Segment) []line {
	lines := make([]line, len(segments))
	for i, segment := range segments {
		lines[i] = line{fl.lineAt(segment.Start), strings.TrimSpace(string(fl.source[segment.Start:segment.Stop]))}
	}
	return lines
}

func (fl *flattener) addChildren(parent ast.Node, depth int) {
	for node := range parent.Children() {
		at := fl.lineAt(node.Pos())
		b := block{first: at, last: at, depth: depth}
		switch node := node.(type) {
		case *ast.List:
			fl.addChildren(node, depth)
		case *ast.ListItem:
			b.kind = item
			fl.blocks = append(fl.blocks, b)
			fl.addChildren(node, depth+1)
		case *ast.Paragraph:
			fl.addText(fl.linesOf(node.Source()), depth)
		case *ast.Heading:
			fl.addHeading(node, b)
		case *ast.HTMLBlock:
			fl.addComment(fl.linesOf(node.Value.Segments()), b)
		case *ast.CodeBlock:
			if node.CodeBlockKind == ast.CodeBlockKindFenced {
				fl.addFence(node, b)
			} else {
				fl.addIndented(fl.linesOf(node.Value.Segments()), b)
			}
		case *ast.Blockquote:
			for b.last+1 < len(fl.lines) && strings.HasPrefix(strings.TrimSpace(fl.lines[b.last+1]), ">") {
				b.last++
			}
			fl.addQuoted(b)
		case *ast.ThematicBreak:
			b.kind = rule
			fl.blocks = append(fl.blocks, b)
		}
	}
}

func (fl *flattener) addHeading(node *ast.Heading, b block) {
	lines := fl.linesOf(node.Source())
	b.kind = heading
	b.level = node.Level
	if len(lines) > 0 {
		b.first = lines[len(lines)-1].number
		b.text = withoutComments(lines[len(lines)-1].text)
		b.label = parseLabel(b.text)
	}
	b.last = b.first
	if node.HeadingKind == ast.HeadingKindSetext {
		b.last++
	}
	// Dashes under a paragraph or in a list make a heading by accident, unless they underline a label.
	if b.label == nil && (len(lines) > 1 || b.depth > 0) {
		fl.addText(lines, b.depth)
		fl.blocks = append(fl.blocks, block{kind: rule, first: b.last, last: b.last, depth: b.depth})
		return
	}
	if len(lines) > 1 {
		fl.addText(lines[:len(lines)-1], b.depth)
	}
	fl.blocks = append(fl.blocks, b)
}

// addComment adds a comment, and the text that follows it on its last line.
func (fl *flattener) addComment(lines []line, b block) {
	b.kind = comment
	b.last = lines[len(lines)-1].number
	_, after, closed := strings.Cut(lines[len(lines)-1].text, "-->")
	if !closed {
		fl.notice(b.first, "this comment is never closed, so no contract is read in the lines after it; end it with -->")
	}
	if rest := withoutComments(after); rest != "" {
		fl.addText([]line{{b.first, rest}}, b.depth)
		fl.blocks[len(fl.blocks)-1].last = b.last
		return
	}
	fl.blocks = append(fl.blocks, b)
}

func (fl *flattener) addFence(node *ast.CodeBlock, b block) {
	language, _ := node.Language(fl.source)
	b.kind = fence
	b.language = strings.ToLower(language)
	b.text = string(node.Value.Bytes(fl.source))
	b.last = b.first + len(node.Value.Segments())
	if b.last+1 == len(fl.lines) || !closesFence().MatchString(fl.lines[b.last+1]) {
		fl.notice(b.first, "this code block is never closed, so nothing in it is a check or a contract; close it, indented as it begins")
		fl.addQuoted(b)
		return
	}
	b.last++
	fl.blocks = append(fl.blocks, b)
}

var closesFence = pattern("^\\s*(```+|~~~+)\\s*$")

// addIndented adds what CommonMark calls indented code. People also indent a list that far.
func (fl *flattener) addIndented(lines []line, b block) {
	if bullet().MatchString(lines[0].text) {
		fl.addText(lines, b.depth)
		return
	}
	for _, l := range lines {
		if found := parseLabel(l.text); found != nil && !found.verification {
			fl.notice(l.number, "%q is indented as code, so it starts no contract; remove the indent if it should", found.name)
		}
	}
	b.last = lines[len(lines)-1].number
	fl.addQuoted(b)
}

func (fl *flattener) addQuoted(b block) {
	b.kind = quoted
	b.text = strings.Join(strings.Fields(strings.Join(fl.lines[b.first:b.last+1], " ")), " ")
	fl.blocks = append(fl.blocks, b)
}
