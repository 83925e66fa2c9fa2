package audit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"fleetkit/lib/task"
)

// repeat carries out a search that an auditor says finds nothing, and says why that is not so, or returns "".
func (v evidence) repeat(search task.Search) string {
	if !doublestar.ValidatePattern(search.Path) {
		return fmt.Sprintf("has a search whose path is no glob: %.200q", search.Path)
	}
	if squeeze(search.Text) == "" && search.Path == "" {
		return "has a search for nothing"
	}
	covers := func(name string) bool {
		return search.Path == "" || search.Path == "." || task.Matches([]string{search.Path}, name)
	}
	searched := 0
	f := newFinder()
	f.want(search.Text)
	for _, name := range v.changed {
		// This is not left to the files of the checkout, since a deleted file is changed too.
		if search.Changed && search.Text == "" && covers(name) {
			return fmt.Sprintf("has a search that does find something, in %.200q", name)
		}
	}
	for name, file := range contents(v.dir, math.MaxInt64) {
		if !covers(name) {
			continue
		}
		searched++
		if _, changed := slices.BinarySearch(v.changed, name); search.Changed && !changed {
			continue
		}
		f.read(file, inTree, false)
		if strings.TrimSpace(search.Text) == "" || f.anywhere(search.Text) != 0 {
			return fmt.Sprintf("has a search that does find something, in %.200q", name)
		}
	}

	// A slip in the path would otherwise prove any absence.
	if searched == 0 && (search.Text != "" || search.Changed) {
		return fmt.Sprintf("has a search whose path matches no file: %.200q", search.Path)
	}
	return ""
}
