package audit

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// maxRuling bounds what an auditor can add to a record.
const maxRuling = 256 << 10

// ruling is an object with a verdict, in an auditor's answer.
type ruling struct {
	verdict task.Verdict // It is empty for a word that is neither a yes nor a no.
	reason  string
	items   []task.Item
	fixes   []string // with the parts of the brief that are undone, and the harm

	start, end int // where it stands in the answer
}

// writtenRuling is a ruling as models write it: any value may be a string, a number, a list or an object.
type writtenRuling struct {
	Verdict loose `json:"verdict"`
	Reason  loose `json:"reason"`
	Items   loose `json:"items"`
	Undone  loose `json:"undone"`
	Harmed  loose `json:"harmed"`
	Fixes   loose `json:"fixes"`
}

type writtenItem struct {
	Item   loose `json:"item"`
	Met    loose `json:"met"`
	Why    loose `json:"why"`
	Quote  loose `json:"quote"`
	Quotes loose `json:"quotes"`
	Check  loose `json:"check"`
	Absent loose `json:"absent"`
}

// loose is a JSON value of any shape.
type loose struct{ jsontext.Value }

func (v loose) into(target any) error {
	return json.Unmarshal(v.Value, target, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))
}

// elements returns those of a list, or else the value itself.
func (v loose) elements() []loose {
	var list jsonx.List[loose]
	if v.Kind() == 'n' || v.into(&list) != nil {
		return nil
	}
	return list
}

// text joins all the strings, numbers and booleans in a value, without the names of its members.
func (v loose) text() string {
	var words []string
	decoder := jsontext.NewDecoder(bytes.NewReader(v.Value), jsontext.AllowInvalidUTF8(true))
	for {
		within, count := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return strings.TrimSpace(strings.Join(words, ": "))
		}
		isName := within == '{' && count%2 == 0
		if !isName && strings.ContainsRune(`"0tf`, rune(token.Kind())) {
			words = append(words, token.String())
		}
	}
}

// texts returns the elements of a list that say something.
func (v loose) texts() (texts []string) {
	for _, element := range v.elements() {
		if text := element.text(); !task.SaysNothing(text) && text != "false" {
			texts = append(texts, text)
		}
	}
	return texts
}

var (
	yesWord = lazily(`(?i)^\W*approved?\W*$`)
	noWord  = lazily(`(?i)^\W*(dis.?approv|un.?approv|reject|refus|den[yi]|declin|fail|false|no\b|not[\W_]|needs|changes|request|incomplete|partial)`)
	metWord = lazily(`(?i)^(true|yes|met)$`)
	number  = lazily(`\d+`)
)

// findRulings returns the objects in an answer that have a verdict, in order. One inside another is not among them.
func findRulings(answer string) (found []ruling) {
	for start := 0; start < len(answer); start++ {
		if answer[start] != '{' {
			continue
		}
		object, length := readObject(answer[start:])
		var written writtenRuling
		if length == 0 || (loose{object}).into(&written) != nil {
			continue
		}
		if len(written.Verdict.Value) > 0 {
			r := written.read()
			r.start, r.end = start, start+length
			found = append(found, r)
		}
		start += length - 1
	}
	return found
}

func (w writtenRuling) read() ruling {
	r := ruling{reason: w.Reason.text(), fixes: w.Fixes.texts()}
	for _, part := range w.Undone.texts() {
		r.fixes = append(r.fixes, "Not done: "+part)
	}
	for _, harm := range w.Harmed.texts() {
		r.fixes = append(r.fixes, "Harmed: "+harm)
	}
	for i, element := range w.Items.elements() {
		var item writtenItem
		if element.into(&item) == nil {
			r.items = append(r.items, item.read(i+1))
		}
	}
	switch word := w.Verdict.text(); {
	case yesWord().MatchString(word):
		r.verdict = task.Approved
	case strings.EqualFold(word, string(task.Impossible)):
		r.verdict = task.Impossible
	case noWord().MatchString(word):
		r.verdict = task.Disapproved
	}
	return r
}

func (w writtenItem) read(position int) task.Item {
	item := task.Item{Item: position, Met: metWord().MatchString(w.Met.text()), Why: w.Why.text()}
	if n, err := strconv.Atoi(number().FindString(w.Item.text())); err == nil {
		item.Item = n
	}
	var quotes []string
	for _, quote := range slices.Concat(w.Quote.elements(), w.Quotes.elements()) {
		quotes = append(quotes, bareQuote(quote.text()))
	}
	item.Quote = strings.Join(quotes, "\n...\n")
	if checks := w.Check.texts(); len(checks) > 0 {
		item.Check = checks[0]
	}

	search := task.Search{}
	if w.Absent.Kind() == '"' {
		search.Text = w.Absent.text()
	} else if w.Absent.into(&search) != nil {
		return item
	}
	if search != (task.Search{}) {
		item.Absent = &search
	}
	return item
}

// readObject returns the object that a text starts with, and how long it is there, or 0. It mends
// what models get wrong: a comma before a closing bracket, and a raw tab, newline or backslash in a string.
func readObject(text string) (object []byte, length int) {
	// Giving up early keeps the search for objects from taking quadratic time.
	const maxDepth = 8
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case inString && c == '\\' && i+1 < len(text) && strings.IndexByte(`"\/bfnrtu`, text[i+1]) >= 0:
			object = append(object, c)
			i++
			c = text[i]
		case inString && (c == '\\' || c < ' '):
			object = fmt.Appendf(object, `\u%04x`, c)
			continue
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
			object = bytes.TrimSuffix(bytes.TrimSpace(object), []byte(","))
		case strings.IndexByte(" \t\r\n:,+-.0123456789Etruefalsn", c) < 0:
			return nil, 0
		}
		object = append(object, c)
		if depth > maxDepth {
			return nil, 0
		}
		if depth == 0 {
			return object, i + 1
		}
	}
	return nil, 0
}

// refuses reports whether an object says no: by its verdict, or by its findings where the verdict is unclear.
// A no that was read from prose is no object.
func (r ruling) refuses() bool {
	isObject := r.end > r.start
	return isObject && r.verdict != task.Approved && (r.verdict != "" || r.objection() != "")
}

// objection returns what a ruling holds against the work, whatever its verdict, or "".
func (r ruling) objection() string {
	var unmet string
	if i := slices.IndexFunc(r.items, func(item task.Item) bool { return !item.Met }); i >= 0 {
		unmet = strings.TrimSuffix(fmt.Sprintf("statement %d is not met: %s", r.items[i].Item, r.items[i].Why), ": ")
	}
	return cmp.Or(strings.Join(r.fixes, " "), unmet)
}

// bareQuote is a quote without the code fence or backticks that a model may put around it.
func bareQuote(quote string) string {
	if strings.HasPrefix(quote, "`") && strings.HasSuffix(quote, "`") {
		if info, code, ok := strings.Cut(quote, "\n"); ok && strings.HasPrefix(info, "```") && len(strings.Fields(info)) == 1 {
			quote = code
		}
		quote = strings.Trim(quote, "`")
	}
	return strings.TrimSpace(quote)
}
