package wire

import (
	"regexp"
	"strconv"
	"sync"
)

// Pattern is compiled on first use, so that binaries which run no harness start quickly.
type Pattern func() *regexp.Regexp

// Lazy makes a Pattern of a regular expression.
func Lazy(expr string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// Number returns what a pattern's group matches in text, or 0.
func Number(p Pattern, text string) (n int) {
	if m := p().FindStringSubmatch(text); m != nil {
		n, _ = strconv.Atoi(m[1])
	}
	return n
}
