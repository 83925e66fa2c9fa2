package edit

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/catalog"
	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/routing"
)

// InRegistry returns the retired ids, each once, among the keys and strings of a JSON file.
// Only a whole string counts, so prose never matches.
func InRegistry(x *routing.Index, path string) ([]string, error) {
	data, err := jsonx.ReadFile(path, jsonx.MaxTask)
	if err != nil {
		return nil, err
	}
	var document jsontext.Value
	if err := jsonx.Decode(path, data, &document); err != nil {
		return nil, err
	}
	var hits []string
	dec := jsontext.NewDecoder(bytes.NewReader(document))
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return hits, nil // The document is valid, so this is its end.
		}
		if id := token.String(); token.Kind() == '"' && x.IsRetired(id) && routing.CheckName("", id) == nil && !slices.Contains(hits, id) {
			hits = append(hits, id)
		}
	}
}

// Scanner finds retired ids in any text.
type Scanner struct {
	Retired []string
	Skip    string // a directory that is not searched, besides .git
	Hit     func(path string, line int, id string)
	Failed  func(error)
}

// Scan searches a file, or every file under a directory. Binary files are passed over, and so
// is any index, since its retired list must name the ids.
func (s Scanner) Scan(ctx context.Context, root string) {
	if root == "-" {
		s.text("stdin", os.Stdin)
		return
	}
	if info, err := os.Stat(root); err == nil && info.IsDir() {
		root += string(filepath.Separator) // With the slash, a link to a directory is followed.
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // Errors go to Failed.
		switch {
		case err != nil:
			s.Failed(fault.Refuse(fault.Unreadable, "%w", err))
		case entry.IsDir():
			if abs, _ := filepath.Abs(path); path != root && (entry.Name() == ".git" || abs == s.Skip) {
				return fs.SkipDir
			}
		case entry.Name() != routing.IndexFile:
			s.file(path)
		}
		return ctx.Err()
	})
}

func (s Scanner) file(path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return // A dangling link or a socket holds no text.
	}
	f, err := os.Open(path)
	if err != nil {
		s.Failed(fault.Refuse(fault.Unreadable, "%w", err))
		return
	}
	defer f.Close()
	s.text(path, f)
}

func (s Scanner) text(path string, r io.Reader) {
	lines := bufio.NewReader(jsonx.TextReader(r))
	if start, _ := lines.Peek(lines.Size()); bytes.IndexByte(start, 0) >= 0 {
		return
	}
	for n := 1; ; n++ {
		line, err := lines.ReadString('\n')
		line = strings.ToLower(line)
		for _, id := range s.Retired {
			if mentions(line, strings.ToLower(id)) {
				s.Hit(path, n, id)
			}
		}
		if err != nil {
			if err != io.EOF {
				s.Failed(fault.Refuse(fault.Unreadable, "%w", err))
			}
			return
		}
	}
}

// mentions reports whether id stands in a line as a whole id, by the retired list's rules.
func mentions(line, id string) bool {
	for from := 0; ; {
		i := strings.Index(line[from:], id)
		if i < 0 {
			return false
		}
		before, after := line[:from+i], line[from+i+len(id):]
		if !runsInto(before, id) && !runsOn(after) {
			return true
		}
		from += i + 1
	}
}

// runsInto reports whether the text before an id makes it the end of a longer one. A provider
// does so only for an id that has its own.
func runsInto(before, id string) bool {
	marks := "-."
	if strings.Contains(id, "/") {
		marks += "/"
	}
	before = strings.TrimRight(before, marks)
	return before != "" && inWord(rune(before[len(before)-1]))
}

// runsOn reports whether the text after an id makes it the start of a longer one. A full stop
// or an effort does not.
func runsOn(after string) bool {
	if after == "" {
		return false
	}
	mark, rest := rune(after[0]), after[1:]
	if inWord(mark) {
		return true
	}
	word := rest[:len(rest)-len(strings.TrimLeftFunc(rest, inWord))]
	if word == "" {
		return false
	}
	if mark == ':' {
		return !catalog.IsEffort(word)
	}
	return strings.ContainsRune("-./", mark)
}

func inWord(r rune) bool {
	letter := 'a' <= r && r <= 'z'
	digit := '0' <= r && r <= '9'
	return letter || digit || r == '_'
}
