package jsonx

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
)

// Item is one value of a stream and the place where it starts.
type Item struct {
	At   Position
	Text []byte
}

// Decode fills v from the item.
func (it Item) Decode(v any) error { return it.At.Decode(it.Text, v) }

// Redecode is Decode for an item that has passed it once, and need not be checked again.
func (it Item) Redecode(v any) error { return it.At.explain(it.Text, json.Unmarshal(it.Text, v)) }

// Stream yields the values in r as each becomes complete. They may be JSON Lines,
// concatenated, or the elements of an array, and each may have up to limit bytes.
//
// A malformed line of JSON Lines yields an error and the stream goes on. In the other
// layouts there is no telling where the next value starts, so the error ends it.
func Stream(name string, r io.Reader, limit int) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		s := stream{src: bufio.NewReaderSize(TextReader(r), 64<<10), at: Start(name), limit: limit}
		for {
			item, err := s.next()
			if errors.Is(err, io.EOF) || !yield(item, err) {
				return
			}
			if err != nil && !s.resume(err) {
				return
			}
		}
	}
}

// stream is a window on the input, starting at the first byte that is not yet consumed.
type stream struct {
	src     io.Reader
	window  []byte
	at      Position // of window[0]
	limit   int
	inArray bool
	dec     jsontext.Decoder
}

func (s *stream) next() (Item, error) {
	for {
		c, err := s.peek()
		switch {
		case errors.Is(err, io.EOF) && s.inArray:
			return Item{}, fault.Refuse(fault.BadJSON, "%s: malformed JSON: the array is never closed; add the ]", s.at)
		case err != nil:
			return Item{}, err
		case c == '[' && !s.inArray, c == ']' && s.inArray:
			s.inArray = !s.inArray
			s.consume(1)
		case c == ',' && s.inArray:
			s.consume(1)
		default:
			return s.value()
		}
	}
}

// value only finds the end of the value. Judging its keys and text is left to Item.Decode,
// so that a fault there is the fault of one item.
func (s *stream) value() (Item, error) {
	s.dec.Reset(&cursor{s: s}, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	text, err := s.dec.ReadValue()
	if errors.Is(err, errTooLarge) || len(text) > s.limit {
		return Item{}, TooLarge("the value at "+s.at.String(), int64(s.limit))
	}
	if err != nil {
		if clearer := s.at.check(s.window); fault.Is(clearer, fault.TooDeep) {
			return Item{}, clearer
		}
		return Item{}, s.at.explain(s.window, err)
	}
	item := Item{s.at, text.Clone()}
	s.consume(len(text))
	return item, nil
}

// resume skips the line that caused err, if the next one starts an object.
func (s *stream) resume(err error) bool {
	if s.inArray || !fault.Is(err, fault.BadJSON) {
		return false
	}
	for !bytes.Contains(s.window, []byte("\n")) {
		s.consume(len(s.window))
		if s.fill() != nil {
			return false
		}
	}
	s.consume(bytes.IndexByte(s.window, '\n'))
	c, err := s.peek()
	return err == nil && c == '{' && s.at.Column == 1
}

// peek skips white space and returns the byte after it.
func (s *stream) peek() (byte, error) {
	for {
		rest := bytes.TrimLeft(s.window, space)
		s.consume(len(s.window) - len(rest))
		if len(s.window) > 0 {
			return s.window[0], nil
		}
		if err := s.fill(); err != nil {
			return 0, err
		}
	}
}

func (s *stream) consume(n int) {
	s.at = s.at.after(s.window[:n])
	s.window = s.window[n:]
}

func (s *stream) fill() error {
	var chunk [4096]byte
	n, err := io.ReadAtLeast(s.src, chunk[:], 1)
	s.window = append(s.window, chunk[:n]...)
	return err
}

var errTooLarge = errors.New("too large")

// cursor reads through the window, widening it as needed, without consuming it.
type cursor struct {
	s      *stream
	offset int
}

func (c *cursor) Read(p []byte) (int, error) {
	if c.offset > c.s.limit {
		return 0, errTooLarge
	}
	if c.offset == len(c.s.window) {
		if err := c.s.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, c.s.window[c.offset:])
	c.offset += n
	return n, nil
}
