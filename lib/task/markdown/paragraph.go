package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"fleetkit/lib/task"
)

var (
	// bullet matches what people start an item with, which is more than CommonMark allows.
	bullet     = pattern(`^(?:[-*+•◦▪●–☐☑]|\(?\d+[.)]|\[[ xX]\])(?:[\s\p{Zs}]+|$)`)
	checkbox   = pattern(`^\[[ xX~✅✓✔-]?\](?:[\s\p{Zs}]+(?:\d+[.)]\s+)?|$)|^\[[ xX]\]`)
	boldLabel  = pattern(`^\*\*[^*]+(?::\*\*|\*\*:)`)
	hashNumber = pattern(`^#(\d+)[.:)]?(?:\s+|$)`)
)

// addText adds the lines of a paragraph. One paragraph may hold several blocks, because a label
// or a bullet that CommonMark does not know starts a new one with no blank line before it.
func (fl *flattener) addText(lines []line, depth int) {
	for len(lines) > 0 {
		b, start := fl.startBlock(lines[0], depth)
		b.label = parseLabel(withoutComments(start))
		var joined strings.Builder
		joined.WriteString(start)
		lines = lines[1:]
		for len(lines) > 0 && !fl.endsBefore(b, joined.String(), lines[0]) {
			joined.WriteString(" " + lines[0].text)
			b.last = lines[0].number
			lines = lines[1:]
		}
		b.text = withoutComments(joined.String())
		b.label = parseLabel(b.text)
		fl.blocks = append(fl.blocks, b)
	}
}

// startBlock returns the block that begins with a line, and that line without its markers.
func (fl *flattener) startBlock(l line, depth int) (block, string) {
	if last := len(fl.blocks) - 1; last >= 0 && fl.blocks[last].kind == item && fl.blocks[last].first == l.number {
		opened := fl.blocks[last]
		fl.blocks = fl.blocks[:last]
		return opened, fl.withoutMarkers(l.text)
	}
	b := block{kind: paragraph, first: l.number, last: l.number}
	if fl.isIndented(l) {
		b.depth = depth
	}
	if !fl.startsItem(l) {
		return b, l.text
	}
	b.kind = item
	return b, fl.withoutMarkers(l.text[len(bullet().FindString(l.text)):])
}

func (fl *flattener) startsItem(l line) bool {
	return bullet().MatchString(l.text) || (!fl.isIndented(l) && fl.numberOf(l.text) != "")
}

func (fl *flattener) isIndented(l line) bool {
	return strings.IndexAny(fl.lines[l.number], " \t") == 0
}

// withoutMarkers removes an item's checkbox, and then a number such as "#1".
func (fl *flattener) withoutMarkers(text string) string {
	text = text[len(checkbox().FindString(text)):]
	number := fl.numberOf(text)
	if number != "" {
		fl.hashNumbered = true
	}
	return text[len(number):]
}

func (fl *flattener) numberOf(text string) string {
	match := hashNumber().FindStringSubmatch(text)
	if match == nil || (match[1] != "1" && !fl.hashNumbered) {
		return ""
	}
	return match[0]
}

// looksWrapped reports whether a line was broken for its length, and not because its writer was done.
func looksWrapped(line string) bool {
	const narrowestMargin = 60
	return len(line) >= narrowestMargin && !strings.HasSuffix(strings.TrimSpace(line), ".")
}

// endsBefore reports whether a block, whose text so far is given, stops short of the next line.
func (fl *flattener) endsBefore(b block, text string, next line) bool {
	if fl.startsItem(next) {
		return true
	}
	initial, _ := utf8.DecodeRuneInString(next.text)
	if found := parseLabel(withoutComments(next.text)); found != nil {
		endsSentence := !found.isDoneWhen() && unicode.IsLower(initial) && found.name == next.text
		return !endsSentence
	}
	oneLine := b.first == b.last
	if b.label != nil {
		complete := b.label.rest == "" || (oneLine && isCheck(b.label.rest)) || boldLabel().MatchString(next.text)
		goesOn := unicode.IsLower(initial) || looksWrapped(fl.lines[b.last])
		return complete || !goesOn
	}
	if fl.isIndented(next) {
		return false
	}
	// A check is complete as it stands, and more words would turn it into a statement.
	if task.ParseClause(text).Run != "" {
		return true
	}
	return initial == '#' || initial == '<' || (oneLine && !unicode.IsLower(initial) && isCheck(withoutComments(text)))
}
