package fault

import (
	"cmp"
	"slices"
	"strings"
)

// Nearest returns up to n of the known words, closest to word first.
func Nearest(word string, known []string, n int) []string {
	const compared = 100 // No name is longer, and the distance takes quadratic time.
	from := strings.ToLower(word[:min(len(word), compared)])
	far := make(map[string]int, len(known))
	for _, k := range known {
		far[k] = Distance(from, strings.ToLower(k))
	}
	sorted := slices.SortedFunc(slices.Values(known), func(a, b string) int {
		return cmp.Or(cmp.Compare(far[a], far[b]), cmp.Compare(a, b))
	})
	sorted = slices.Compact(sorted)
	return sorted[:min(n, len(sorted))]
}

// Distance counts the insertions, deletions and substitutions between two words.
func Distance(from, to string) int {
	a, b := []rune(from), []rune(to)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i, ra := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j, rb := range b {
			if ra != rb {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
