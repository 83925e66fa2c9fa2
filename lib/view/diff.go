package view

import (
	"cmp"
	"slices"
	"strings"
)

// How much of a diff is shown. control diff has the rest.
const (
	maxDiffLines = 3000
	maxDiffFiles = 500
)

// Diff is what a run's commits change.
type Diff struct {
	Files    []File
	Unlisted int // how many more files there are
}

// File is one file's part of a diff.
type File struct {
	Name           string
	Added, Removed int
	Lines          []Label
	Unshown        int // how many more lines there are
}

// Cut reports whether any of the diff is left out.
func (d Diff) Cut() bool {
	return d.Unlisted > 0 || slices.ContainsFunc(d.Files, func(f File) bool { return f.Unshown > 0 })
}

func parseDiff(patch string) (d Diff) {
	const header = "\ndiff --git "
	parts := strings.Split("\n"+patch, header)[1:]
	d.Unlisted = max(0, len(parts)-maxDiffFiles)
	parts = parts[:len(parts)-d.Unlisted]
	limits := shareLines(parts)
	for i, part := range parts {
		d.Files = append(d.Files, parseFile(part, limits[i]))
	}
	return d
}

// shareLines says how many lines each file's patch may show. The shortest are served first, so that
// a lock file takes nothing from the files beside it.
func shareLines(patches []string) []int {
	lengths := make([]int, len(patches))
	shortestFirst := make([]int, len(patches))
	for i, patch := range patches {
		lengths[i] = strings.Count(patch, "\n")
		shortestFirst[i] = i
	}
	slices.SortStableFunc(shortestFirst, func(a, b int) int { return cmp.Compare(lengths[a], lengths[b]) })

	limits := make([]int, len(patches))
	left := maxDiffLines
	for served, i := range shortestFirst {
		limits[i] = min(lengths[i], left/(len(patches)-served))
		left -= limits[i]
	}
	return limits
}

// parseFile reads one file's patch, from the names in its first line on.
func parseFile(patch string, limit int) File {
	names, body, _ := strings.Cut(patch, "\n")

	// With renames off, the name is there twice.
	file := File{Name: strings.Replace(names[:len(names)/2], "a/", "", 1)}
	var inHunk bool
	for line := range strings.Lines(body) {
		var tone Tone
		switch {
		case !inHunk && (strings.HasPrefix(line, "index ") || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			continue
		case !inHunk, strings.HasPrefix(line, "@@"):
			tone = Quiet
			inHunk = strings.HasPrefix(line, "@@")
		case strings.HasPrefix(line, "+"):
			tone = Good
			file.Added++
		case strings.HasPrefix(line, "-"):
			tone = Bad
			file.Removed++
		}
		if len(file.Lines) == limit {
			file.Unshown++
			continue
		}
		text := clip(strings.TrimSuffix(line, "\n"), maxLineBytes)
		file.Lines = append(file.Lines, Label{Plain(text), tone})
	}
	return file
}
