package edit

import (
	"flag"
	"maps"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fleetkit/lib/catalog"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
	"fleetkit/lib/routing"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "30")
}

func TestSetThenRead(t *testing.T) {
	t.Setenv("FLEET_MODEL_CATALOG_DIR", t.TempDir()) // no catalog, so any id will do
	const kept = `"note" :	[1.50, 12345678901234567890, "\u00e9"]`
	layouts := []string{`{"roles":{},` + kept + `}`, "\ufeff{\r\n\t" + kept + ",\r\n\t\"Roles\": {\r\n\t},\"retired\": null\r\n}\r\n"}
	rapid.Check(t, func(r *rapid.T) {
		must := func(err error) {
			if err != nil {
				r.Fatal(err)
			}
		}
		h, err := home.Find(t.TempDir())
		must(err)
		must(routing.Pair{Index: []byte(rapid.SampledFrom(layouts).Draw(r, "layout"))}.Write(h.Config()))
		catalogs, err := catalog.Open(h)
		must(err)
		catalogs.Harnesses = harness.Set{{Name: "a"}, {Name: "b"}}
		editor, want := Editor{Home: h, Catalogs: catalogs}, map[Slot]string{}
		for range 8 {
			slot := Slot{
				Role:    rapid.SampledFrom([]string{"x", `q"}\`, "0", "設計"}).Draw(r, "role"),
				Harness: rapid.SampledFrom([]string{"a", "b"}).Draw(r, "harness"),
			}
			_, hasModel := want[slot]
			slot.StandIn = hasModel && rapid.Bool().Draw(r, "stand-in")
			if want[slot] != "" && rapid.Bool().Draw(r, "unset") {
				_, err = editor.Unset(t.Context(), slot)
				delete(want, slot)
				delete(want, Slot{slot.Role, slot.Harness, true})
			} else {
				want[slot] = rapid.StringMatching(`[a-zA-Z][!-~é]{0,10}`).Draw(r, "id")
				_, err = editor.Set(t.Context(), slot, want[slot], false)
			}
			must(err)
			index, err := routing.CurrentIndex(h)
			must(err)
			got := map[Slot]string{}
			for _, m := range index.Members() {
				got[Slot{m.Role, m.Harness, m.StandIn}] = m.Model
			}
			text, _ := os.ReadFile(h.Config(routing.IndexFile))
			if !maps.Equal(got, want) || !strings.Contains(string(text), kept) {
				r.Fatalf("want %v, got %v in %s", want, got, text)
			}
		}
	})
}
