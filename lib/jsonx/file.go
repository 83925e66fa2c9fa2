// Package jsonx reads the JSON and text that people write: strictly, within limits, and
// with errors that name the file, the line and the column.
package jsonx

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"fleetkit/lib/fault"
)

// Limits on input.
const (
	MaxConfig = 1 << 20
	MaxTask   = 8 << 20
	MaxDepth  = 200
)

// ReadFile returns the bytes of a regular file of at most limit bytes. The error is
// fs.ErrNotExist only when the file is proven absent: a dangling link is not absence.
func ReadFile(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if target, linkErr := os.Readlink(path); linkErr == nil {
			return nil, fault.Refuse(fault.Unreadable, "%s is a link to %s, which does not exist; mend or remove the link", path, target)
		}
	}
	if err != nil {
		return nil, fault.Refuse(fault.Unreadable, "%w", err)
	}
	if !info.Mode().IsRegular() {
		return nil, fault.Refuse(fault.Unreadable, "%s is not a regular file; put a file in its place", path)
	}
	if info.Size() > limit {
		return nil, TooLarge(path, limit)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Refuse(fault.Unreadable, "%w", err)
	}
	return data, nil
}

// TooLarge refuses something for its size.
func TooLarge(what string, limit int64) error {
	return fault.Refuse(fault.TooLarge, "%s is over the limit of %d MiB; make it smaller", what, limit>>20)
}

// Text returns data as UTF-8, decoded as its byte order mark says.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(decoder(), data) // Bad UTF-16 becomes U+FFFD, not an error.
	return text
}

// Lines splits a text file, whichever way its lines end. Text in an encoding that no byte
// order mark names is refused, since it would be misread.
func Lines(path string, data []byte) ([]string, error) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(Text(data))), "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, fault.Refuse(fault.BadText, "%s:%d: this is not UTF-8 text; save the file as UTF-8", path, i+1)
		}
	}
	return lines, nil
}

// TextReader is Text for a stream.
func TextReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Position is a place in a named input.
type Position struct {
	Name         string
	Line, Column int
}

// Start returns the first position of an input.
func Start(name string) Position { return Position{name, 1, 1} }

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.Name, p.Line, p.Column) }

// after returns the position that follows text, when text starts at p.
func (p Position) after(text []byte) Position {
	for _, r := range string(text) {
		if r == '\n' {
			p.Line++
			p.Column = 1
		} else {
			p.Column++
		}
	}
	return p
}
