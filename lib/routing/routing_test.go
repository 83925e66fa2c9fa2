package routing

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestRetirement(t *testing.T) {
	word := rapid.StringMatching(`[a-z][a-z0-9.-]{0,8}[0-9]`)
	rapid.Check(t, func(t *rapid.T) {
		id, provider := word.Draw(t, "id"), word.Draw(t, "provider")+"/"
		tail := rapid.SampledFrom([]string{"", "[1m]", ":high", "[context=20k]:LOW", ":max[1m]"}).Draw(t, "tail")
		head := strings.Repeat(provider, rapid.IntRange(0, 2).Draw(t, "providers"))
		for _, c := range []struct {
			listed, id string
			want       bool
		}{
			{id, head + id + tail, true},
			{id, strings.ToUpper(head + id + tail), true},
			{provider + id, provider + id + tail, true},
			{id + tail, id + tail, true},
			{provider + id, id + tail, false},
			{provider + id, "z/" + provider + id + tail, false},
			{id, head + id + "-2" + tail, false},
			{id, head + "x" + id + tail, false},
			{id, head + id + ":7b", false},
			{id, id + "/x", false},
			{id, id + "[a][b]", false},
			{id + "[2m]", id + tail, false},
		} {
			if got := (&Index{Retired: []string{c.listed}}).IsRetired(c.id); got != c.want {
				t.Fatalf("with %q retired, IsRetired(%q) = %v", c.listed, c.id, got)
			}
		}
	})
}

const (
	index = `{"version": 1,
"roles": {"stärk": {"mine": {"model": "new", "stand_in": "spare"}}},
"retired": ["old"], "forbidden": ["preview"]}`
	rules = `{"rules": [{"when": "設計", "use": {"harness": "mine", "role": "stärk"}}],
"failback": "sticky"}`
)

func TestSavedAnyWay(t *testing.T) {
	want, err := Pair{[]byte(index), []byte(rules)}.Parse("")
	if err != nil {
		t.Fatal(err)
	}
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			s, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
			return s
		}
	}
	for name, save := range map[string]func(string) string{
		"BOM":      func(s string) string { return "\ufeff" + s },
		"CRLF":     strings.NewReplacer("\n", "\r\n\r\n").Replace,
		"UTF-16LE": utf16(unicode.LittleEndian),
		"UTF-16BE": utf16(unicode.BigEndian),
		"case":     strings.NewReplacer("retired", "Retired", "stand_in", "standIn", "harness", "HARNESS", "sticky", "Sticky").Replace,
	} {
		got, err := Pair{[]byte(save(index)), []byte(save(rules))}.Parse("")
		if err != nil || !reflect.DeepEqual(got.Index, want.Index) || !reflect.DeepEqual(got.Dispatch, want.Dispatch) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	use := func(profile string) Pair { return Pair{Dispatch: []byte(`{"default": ` + profile + `}`)} }
	entry := func(text string) Pair { return Pair{Index: []byte(`{"roles": {"r": {"h": ` + text + `}}}`)} }
	for want, files := range map[string]Pair{
		"is empty":              {Dispatch: []byte{}},
		"must be an object":     {Dispatch: []byte(`[]`)},
		"not null":              {Dispatch: []byte(`null`)},
		`no "use"`:              {Dispatch: []byte(`{"rules": [{"when": "x"}]}`)},
		`no "when"`:             {Dispatch: []byte(`{"rules": [{"use": {"harness": "h"}}]}`)},
		"rule 1: jq expression": {Dispatch: []byte(`{"rules": [{"if": "1) or (2", "use": {"harness": "h"}}]}`)},
		"from 0 to 1":           {Dispatch: []byte(`{"rules": [{"when": "x", "min_confidence": 60, "use": {"harness": "h"}}]}`)},
		`"hard" is not one of`:  {Dispatch: []byte(`{"tiers": {"hard": {"harness": "h"}}}`)},
		`no "harness"`:          use(`{"role": "r"}`),
		"keep one":              use(`{"harness": "h", "role": "r", "model": "m"}`),
		`needs a "role"`:        use(`{"harness": "h", "stand_in": true}`),
		"read as a flag":        use(`{"harness": "h", "model": "--yolo"}`),
		"space at one end":      use(`{"harness": "h", "model": "old "}`),
		"no comma before":       use(`{"harness": "h",}`),
		"has no comments":       use(`{"harness": "h"} /* mine */`),
		"must be UTF-8":         use("{\"harness\": \"caf\xe9\"}"),
		`no "after"`:            use(`{"harness": "h", "then": {"model": "m"}}`),
		"10 fallbacks":          use(`[` + strings.Repeat(`{"harness": "h"},`, model.MaxChain) + `{"harness": "h"}]`),
		"version 1 only":        {Index: []byte(`{"version": 2, "roles": {}}`)},
		`no "roles"`:            {Index: []byte(`{"version": 1}`)},
		"one word":              entry(`{"model": "a b"}`),
		`no "model"`:            entry(`{"stand_in": "a"}`),
		`unknown key "effort"`:  entry(`{"effort": "a"}`),
	} {
		if _, err := files.Parse(""); err == nil || !strings.Contains(err.Error(), want) || fault.From(err).Exit != fault.ExitRefused {
			t.Errorf("want a refusal with %q, got %v", want, err)
		}
	}
}

func TestParseProfile(t *testing.T) {
	for text, want := range map[string]model.Profile{
		"h":                 {Harness: "h"},
		"h@low":             {Harness: "h", Effort: "low"},
		"h:stand-in:r@high": {Harness: "h", Role: "r", StandIn: true, Effort: "high"},
		"h:p/qwen:7b":       {Harness: "h", Model: "p/qwen:7b"},
		"h:m@20260101":      {Harness: "h", Model: "m@20260101"},
	} {
		if got, err := ParseProfile(text); err != nil || got != want {
			t.Errorf("ParseProfile(%q) = %+v, %v", text, got, err)
		}
	}
}

func newHome(t *testing.T, files Pair) *home.Home {
	h, err := home.Find(t.TempDir())
	if err == nil {
		err = files.Write(h.Config())
	}
	if err == nil {
		err = os.WriteFile(h.Config("fleet.json"), []byte(`{"harnesses": {"mine": {"headless": ["true"]}}}`), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestStoredGeneration(t *testing.T) {
	h := newHome(t, Pair{Index: []byte("\ufeff" + index)})
	g, err := Current(h)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 { // the second time, it has been damaged
		if _, err := Open(h, g.ID); !fault.Is(err, fault.UnknownGeneration) {
			t.Fatalf("before Store, Open gave %v", err)
		}
		if err := g.Store(h); err != nil {
			t.Fatal(err)
		}
		stored, err := Open(h, g.ID)
		if err != nil || !bytes.Equal(stored.Files.Index, g.Files.Index) || stored.Files.Dispatch != nil {
			t.Fatalf("Open gave %+v, %v", stored, err)
		}
		if err := os.WriteFile(h.State("generations", g.ID, IndexFile), []byte(index), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := Open(h, "../../config/./."); !fault.Is(err, fault.UnknownGeneration) {
		t.Errorf("a path was taken for an id: %v", err)
	}
}

func TestPublishedPairIsNeverMixed(t *testing.T) {
	h := newHome(t, Pair{Index: []byte(index)})
	must := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	publish := func(name string) {
		must(os.Symlink(name, h.Config("next")))
		must(os.Rename(h.Config("next"), h.Config(PairLink)))
	}
	for _, name := range []string{"a", "b"} {
		must(Pair{[]byte(name), []byte(name)}.Write(h.Config(name)))
	}
	publish("a")
	must(os.Remove(h.Config(IndexFile)))
	for _, name := range []string{IndexFile, DispatchFile} {
		must(os.Symlink(filepath.Join(PairLink, name), h.Config(name)))
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 500 {
			publish("b")
			publish("a")
		}
	}()
	for range 2000 {
		if got, err := ReadPair(h); err != nil || got.Index == nil || !bytes.Equal(got.Index, got.Dispatch) {
			t.Errorf("read %q, %v", got, err)
			break
		}
	}
	<-done
}

func TestVet(t *testing.T) {
	h := newHome(t, Pair{[]byte(index), []byte("broken")})
	old := model.Member{Harness: "mine", Model: "old", Role: "stärk", Effort: "high", AskedEffort: "medium", ContextWindow: 9}
	if got, err := Vet(h, old); err != nil || got != (model.Member{Harness: "mine", Model: "new", Role: "stärk", Effort: "medium"}) {
		t.Errorf("a retired role gave %+v, %v", got, err)
	}
	for code, m := range map[fault.Code]model.Member{
		"retired":   {Harness: "mine", Model: "alias", ResolvedID: "old"},
		"forbidden": {Harness: "mine", Model: "x-Preview", Role: "removed"},
	} {
		if _, err := Vet(h, m); !fault.Is(err, code) {
			t.Errorf("%s: got %v", m, err)
		}
	}
	replaced := model.Member{Harness: "mine", Model: "older", Role: "stärk"}
	if got, err := Vet(h, replaced); err != nil || got != replaced {
		t.Errorf("an id that is only replaced gave %+v, %v", got, err)
	}
	if got, err := Vet(newHome(t, Pair{Index: []byte("{")}), old); err != nil || got != old {
		t.Errorf("a broken index gave %+v, %v", got, err)
	}
}

func TestSubstituted(t *testing.T) {
	for _, c := range []struct {
		asked, resolved, served string
		want                    bool
	}{
		{"auto", "", "acme-5", false},
		{"acme/big", "", "big", false},
		{"acme/big:high", "", "big", false},
		{"large-5[1m]", "", "large-5-20260101", false},
		{"large", "large-5", "large-5", false},
		{"large", "", "acme-large-5", false},
		{"large", "", "acme-small-5", true},
		{"large", "acme-large-6", "acme-large-5", true},
		{"", "", "large-5", false},
		{"large-5", "", "", false},
		{"large-5", "", "large-5-mini", true},
		{"acme/big", "", "acme/small", true},
	} {
		if got := Substituted(model.Member{Model: c.asked, ResolvedID: c.resolved}, c.served); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
