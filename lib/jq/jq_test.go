package jq

import (
	"bytes"
	"strings"
	"testing"
	"time"
)

func filter(source, input string) (string, error) {
	q, err := Compile(source)
	if err != nil {
		return "", err
	}
	results, err := q.Filter([]byte(input))
	return string(bytes.Join(results, []byte(" "))), err
}

func TestFilter(t *testing.T) {
	for source, want := range map[string]string{
		".n": "9007199254740993", ".n + 1": "9007199254740994", ".a[]": `1 "two"`, "empty": "", "1, halt, 2": "1",
		"$ENV": "{}", // A rule cannot read the API keys in the environment.
	} {
		if got, err := filter(source, `{"n": 9007199254740993, "a": [1, "two"]}`); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", source, got, err, want)
		}
	}
	for _, source := range []string{".[", "nothing(1)", ".a.b"} {
		if _, err := filter(source, `{"a": 1}`); err == nil || !strings.Contains(err.Error(), source) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

// Load can only make an evaluation end later, so this is no test of speed.
func TestAnEvaluationGetsItsWholeLimitAndNoMore(t *testing.T) {
	began := time.Now()
	_, err := filter("now as $began | until(now - $began > 30; .)", "null")
	if took := time.Since(began); err == nil || !strings.Contains(err.Error(), "limit of 1s") || took < time.Second {
		t.Errorf("after %s: %v", took, err)
	}
}

func TestSwitch(t *testing.T) {
	cases := []*Query{nil}
	for _, source := range []string{".n == 1 # a comment", "empty", ".list[]?", ".deep.er"} {
		q, err := Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, q)
	}
	s, err := NewSwitch(cases)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{`{"n": 1, "list": [1]}`: 1, `{"list": [false, 0]}`: 3, `{"list": [null]}`: -1, `{"deep": 5}`: 4} {
		input, _ := Input([]byte(text))
		if got, err := s.First(input); got != want || (err != nil) != (want == 4) {
			t.Errorf("%s: got %d, %v; want %d", text, got, err, want)
		}
	}
}
