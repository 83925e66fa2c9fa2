package git

import (
	"fmt"
	"slices"
)

// Reading is a way to describe the change between two commits, such as Diff or Stat.
type Reading func(r Repo, from, to string) (string, error)

// Stat returns git's summary of a patch, as Diff would give it, for a screen so many columns wide. With a
// limit above zero it names no more files than that.
func (r Repo) Stat(from, to string, columns, limit int) (string, error) {
	format := []string{fmt.Sprint("--stat=", columns), fmt.Sprint("--stat-count=", limit), from, to, "--"}
	return r.output(slices.Concat([]string{"diff"}, plainDiff, format)...)
}

// Pager returns the shell command through which git diff would show a patch on a terminal, or "" for none.
func (r Repo) Pager() string {
	if paged, err := r.line("config", "--type=bool", "pager.diff"); err == nil && paged == "false" {
		return ""
	} else if own, _ := r.line("config", "pager.diff"); err != nil && own != "" {
		return own // It is no boolean, so it is a command.
	}
	pager, _ := r.line("var", "GIT_PAGER")
	if pager == "cat" {
		return ""
	}
	return pager
}

// ColoursDiffs reports whether git diff would use colour on a terminal.
func (r Repo) ColoursDiffs() bool {
	answer, _ := r.line("config", "--get-colorbool", "color.diff", "true")
	return answer != "false"
}
