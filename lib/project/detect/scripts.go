package detect

import (
	"path"
	"slices"
	"strings"
)

// command is the words of one simple command in a script of package.json. Quoting is not
// understood, which is enough to recognise programs and flags.
type command []string

// commands returns the commands of a script, and of every script that it runs.
func (p packageJSON) commands(name string) (all []command) {
	names := []string{name}
	for i := 0; i < len(names); i++ {
		for text := range strings.FieldsFuncSeq(p.script(names[i]), func(r rune) bool { return strings.ContainsRune("&|;\n", r) }) {
			c := command(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\"'", r) }))
			if len(c) == 0 {
				continue
			}
			all = append(all, c)
			for _, word := range c {
				if c.runsScripts() && p.script(word) != "" && !slices.Contains(names, word) {
					names = append(names, word)
				}
			}
		}
	}
	return all
}

// whyNoCheck says why a script's exit status would prove nothing, or returns "".
func whyNoCheck(commands []command) string {
	switch {
	case !slices.ContainsFunc(commands, command.doesWork):
		return "it is a placeholder"
	case slices.ContainsFunc(commands, command.watches):
		return "it watches for changes and never ends"
	case slices.ContainsFunc(commands, command.rewrites):
		return "it rewrites files"
	}
	return ""
}

func (c command) has(words ...string) bool {
	return slices.ContainsFunc(c, func(word string) bool { return slices.Contains(words, word) })
}

// runs reports whether the command names one of these programs, by whatever path.
func (c command) runs(programs ...string) bool {
	return slices.ContainsFunc(c, func(word string) bool { return slices.Contains(programs, path.Base(word)) })
}

func (c command) runsScripts() bool {
	return c.runs("npm", "pnpm", "yarn", "run-s", "run-p", "npm-run-all") || (c.runs("bun") && c.has("run"))
}

func (c command) doesWork() bool {
	return !slices.Contains([]string{"echo", "exit", "true", "false", ":"}, c[0])
}

func (c command) rewrites() bool { return c.has("--fix", "--write") }

func (c command) watches() bool {
	if !c.doesWork() || c.has("--watch=false", "--watchAll=false", "--no-watch", "--single-run") {
		return false
	}
	if i := slices.Index(c, "--watch"); i >= 0 {
		return !c[i:min(i+2, len(c))].has("false")
	}
	switch {
	case c.has("--watch=true", "--watchAll", "--watchAll=true"), c.runs("nodemon"):
		return true
	case c.runs("vitest"):
		return c.has("watch", "dev", "-w")
	case c.runs("mocha", "ava", "tsc", "rollup", "webpack"): // To jest and npm, -w means something else.
		return c.has("-w")
	case c.runs("ng"):
		return c.has("test")
	}
	return c.runs("cypress") && c.has("open")
}

// watchesUnlessCI reports whether the command chooses between watching and one run by the variable CI.
func (c command) watchesUnlessCI() bool {
	return (c.runs("react-scripts", "craco") && c.has("test")) || (c.runs("vitest") && !c.has("run", "--run"))
}
