package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// efforts is every effort that a harness has a word for, least first.
var efforts = []string{"off", "none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent"}

// auto leaves the effort to the harness, and is in no model's list.
const auto = "auto"

// IsEffort reports whether a word, in any letter case, names an effort.
func IsEffort(word string) bool {
	word = strings.ToLower(word)
	return word == auto || slices.Contains(efforts, word)
}

// WithoutEffort returns an id without a trailing ":high" or the like. A size such as ":7b" stays.
func WithoutEffort(id string) string {
	if colon := strings.LastIndexByte(id, ':'); colon > 0 && IsEffort(id[colon+1:]) {
		return id[:colon]
	}
	return id
}

// FitEffort returns the effort that a model runs at: the one asked for, else the nearest one
// above that it offers, else the nearest below. If offered is nil, nothing is known of the model,
// and the effort stays as it was asked for.
func FitEffort(asked string, offered []string) (string, error) {
	if asked == "" || asked == auto || offered == nil || slices.Contains(offered, asked) {
		return asked, nil
	}
	rank := slices.Index(efforts, asked)
	if rank < 0 && len(offered) > 0 {
		return "", fmt.Errorf("%q is not an effort; the model takes %s", asked, strings.Join(offered, ", "))
	}
	fit := ""
	for i, effort := range efforts {
		if !slices.Contains(offered, effort) {
			continue
		}
		fit = effort
		if i > rank {
			break
		}
	}
	return fit, nil
}
