package audit

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// place is where a text was found. The places are bits, since it may be found in several.
type place uint8

const (
	inWork  place = 1 << iota // the diff, the lists of files and commits, the checks, a scout's report
	inTree                    // a file of the commit
	inTools                   // a result of the auditor's tools
	inClaim                   // the prompt, the worker's answer and its commit messages, which prove nothing

	anyEvidence = inWork | inTree | inTools
)

// finder looks for many texts in one pass over sources of any size. Layout does not count: white
// space and backslashes are dropped, and a text may run over lines that each start with the mark
// of a diff or a comment.
type finder struct {
	texts   map[string]place // These may stand anywhere.
	lines   map[string]place // These must be a whole line.
	longest int

	plain, unmarked []byte // the end of the source that is being read
}

func newFinder() *finder { return &finder{texts: map[string]place{}, lines: map[string]place{}} }

func (f *finder) want(text string) {
	for _, form := range []string{squeeze(text), uncomment(squeeze(text))} {
		if form != "" {
			f.texts[form] = 0
			f.lines[form] = 0
			f.longest = max(f.longest, len(form))
		}
	}
}

// anywhere returns the places that hold a wanted text, and asLine those in which it is a whole line.
func (f *finder) anywhere(text string) place {
	return f.texts[squeeze(text)] | f.texts[uncomment(squeeze(text))] | f.asLine(text)
}

func (f *finder) asLine(text string) place { return f.lines[squeeze(text)] }

// readLine notes a line that counts only as a whole.
func (f *finder) readLine(line string, at place) { f.noteLine(squeeze(line), at) }

func (f *finder) noteLine(squeezed string, at place) {
	if _, wanted := f.lines[squeezed]; wanted {
		f.lines[squeezed] |= at
	}
}

// read searches one source. In a diff, only the changed lines count as whole lines.
func (f *finder) read(source io.Reader, at place, isDiff bool) {
	const window = 256 << 10
	for piece, whole := range pieces(source) {
		plain := squeeze(piece)
		changed := isDiff && (piece[0] == '+' || piece[0] == '-')
		isHeader := strings.HasPrefix(piece, "+++ ") || strings.HasPrefix(piece, "--- ")
		content := plain
		if changed {
			content = plain[1:]
		}
		if whole && (!isDiff || (changed && !isHeader)) {
			f.noteLine(plain, at)
			f.noteLine(content, at)
		}
		f.plain = append(f.plain, plain...)
		f.unmarked = append(f.unmarked, uncomment(content)...)
		if len(f.plain) > window+f.longest {
			f.look(at, f.longest)
		}
	}
	f.look(at, 0)
}

// look searches what has been read, and keeps enough of its end for a text that goes on from there.
func (f *finder) look(at place, keep int) {
	for _, view := range []*[]byte{&f.plain, &f.unmarked} {
		seen := string(*view)
		for text, places := range f.texts {
			if places&at == 0 && strings.Contains(seen, text) {
				f.texts[text] |= at
			}
		}
		*view = append((*view)[:0], seen[max(0, len(seen)-keep):]...)
	}
}

// pieces yields a source's lines. A very long one comes in parts, which are not whole.
func pieces(source io.Reader) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		reader := bufio.NewReader(source)
		atStart := true
		for {
			piece, err := reader.ReadSlice('\n')
			cut := errors.Is(err, bufio.ErrBufferFull)
			text := string(piece)

			// A part ends with a whole character.
			for cut {
				next, _ := reader.Peek(1)
				if len(next) == 0 || utf8.RuneStart(next[0]) || len(text) > len(piece)+utf8.UTFMax {
					break
				}
				text += string(next)
				_, _ = reader.Discard(1)
			}
			if text == "" || !yield(text, atStart && !cut) || (err != nil && !cut) {
				return
			}
			atStart = !cut
		}
	}
}

// squeeze drops what changes when a text is laid out anew, or is taken out of a string literal.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '\\' {
			return -1
		}
		return r
	}, text)
}

// uncomment takes the mark of a comment off the start of a line that has been squeezed.
func uncomment(line string) string { return strings.TrimLeft(strings.TrimPrefix(line, "--"), "/#*;>%") }
