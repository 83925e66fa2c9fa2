package jsonx

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
)

// streamed describes each value by its place and text, and each error by its code and place.
func streamed(r io.Reader, limit int) (got []string) {
	for item, err := range Stream("in", r, limit) {
		if err != nil {
			_, place, _ := strings.Cut(err.Error(), "in:")
			got = append(got, string(fault.From(err).Code)+" "+strings.TrimSuffix(strings.Fields(place)[0], ":"))
		} else {
			got = append(got, strings.TrimPrefix(item.At.String(), "in:")+" "+string(item.Text))
		}
	}
	return got
}

var streams = map[string]struct {
	input string
	want  []string
}{
	"empty":                 {" \n\n", nil},
	"empty array":           {"[ ]", nil},
	"lines":                 {"{\"a\":1}\n{\"b\":2}", []string{`1:1 {"a":1}`, `2:1 {"b":2}`}},
	"BOM, CRLF and blanks":  {"\ufeff{}\r\n\r\n{}\r\n", []string{"1:1 {}", "3:1 {}"}},
	"UTF-16":                {"\xff\xfe{\x00}\x00\n\x00{\x00}\x00", []string{"1:1 {}", "2:1 {}"}},
	"concatenated":          {`{"é":1}{} {}`, []string{`1:1 {"é":1}`, "1:8 {}", "1:11 {}"}},
	"indented":              {"{\n \"a\": 1\n}\n{}", []string{"1:1 {\n \"a\": 1\n}", "4:1 {}"}},
	"array":                 {"[\n {},\n {\"a\":[1]}\n]", []string{"2:2 {}", `3:2 {"a":[1]}`}},
	"two arrays":            {"[{}]\n[{}]", []string{"1:2 {}", "2:2 {}"}},
	"unclosed array":        {"[{},", []string{"1:2 {}", "bad-json 1:5"}},
	"bad line":              {"{}\n{\"a\":?}\n{}", []string{"1:1 {}", "bad-json 2:6", "3:1 {}"}},
	"line cut short":        {"{\"a\":1\n{}", []string{"bad-json 2:1", "2:1 {}"}},
	"two bad lines":         {"oops\n{?\n{}", []string{"bad-json 1:1", "bad-json 2:2", "3:1 {}"}},
	"bad indented object":   {"{\n \"a\": ?,\n \"b\": {}\n}\n{}", []string{"bad-json 2:7"}},
	"bad element":           {"[\n{?},\n{}\n]", []string{"bad-json 2:2"}},
	"duplicate key is kept": {`{"a":1,"a":2}`, []string{`1:1 {"a":1,"a":2}`}},
	"at the limit":          {`"` + strings.Repeat("x", 62) + `"`, []string{`1:1 "` + strings.Repeat("x", 62) + `"`}},
	"past the limit":        {`{} "` + strings.Repeat("x", 63) + `"`, []string{"1:1 {}", "too-large 1:4"}},
}

func TestStream(t *testing.T) {
	for name, c := range streams {
		if got := streamed(strings.NewReader(c.input), 64); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// A stage must pass a task on before the next one is written.
func TestStreamReadsNoFurtherThanItMust(t *testing.T) {
	r := io.MultiReader(strings.NewReader("{\"a\":1}\n"), readerFunc(func() { t.Error("it read on before yielding") }))
	for item, err := range Stream("in", r, 64) {
		if err != nil || string(item.Text) != `{"a":1}` {
			t.Errorf("got %q, %v", item.Text, err)
		}
		return
	}
	t.Error("it yielded nothing")
}

type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

// Whatever the input, each value is whole and is where it is said to be, each error is a
// refusal, and the way in which the bytes arrive changes no value.
func FuzzStream(f *testing.F) {
	for _, c := range streams {
		f.Add([]byte(c.input))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		lines := strings.SplitAfter(string(Text(data)), "\n")
		values := func(r io.Reader) (all []string) {
			for item, err := range Stream("in", r, 1<<10) {
				if err != nil {
					if fault.From(err).Exit != fault.ExitRefused {
						t.Fatalf("not a refusal: %v", err)
					}
					continue
				}
				if !jsontext.Value(item.Text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
					t.Fatalf("%q is not one value", item.Text)
				}
				there := []rune(strings.Join(lines[item.At.Line-1:], ""))[item.At.Column-1:]
				if !strings.HasPrefix(string(there), string(bytes.Runes(item.Text))) {
					t.Fatalf("%q is not at %s", item.Text, item.At)
				}
				all = append(all, string(item.Text))
			}
			return all
		}
		if whole, dripped := values(bytes.NewReader(data)), values(iotest.OneByteReader(bytes.NewReader(data))); !slices.Equal(whole, dripped) {
			t.Fatalf("%q at once, but %q byte by byte", whole, dripped)
		}
	})
}
