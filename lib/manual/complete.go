package manual

import (
	"embed"
	"encoding"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"fleetkit/lib/jsonx"
)

//go:embed complete.bash complete.zsh complete.fish
var scripts embed.FS

// Script returns what makes a shell ask a program for its completions, if we know the shell.
func Script(shell, program string) (string, bool) {
	text, err := scripts.ReadFile("complete." + shell)
	return strings.ReplaceAll(string(text), "PROGRAM", program), err == nil
}

// Candidate is one way to finish a word.
type Candidate struct{ Word, Help string }

// Values lists what a flag or an argument of that name can be, given the flags before it.
type Values func(name string, flags map[string]string) []string

// Complete returns the ways to finish the last of a program's arguments.
func Complete(program *kong.Node, args []string, values Values) (found []Candidate) {
	if len(args) == 0 {
		return nil
	}
	at := cursor{command: program, flags: map[string]string{}}
	word := args[len(args)-1]
	for _, arg := range args[:len(args)-1] {
		at.advance(arg)
	}
	offer := func(candidate, help string) {
		if strings.HasPrefix(candidate, word) {
			found = append(found, Candidate{candidate, help})
		}
	}
	offerValues := func(prefix string, v *kong.Value) {
		if v.Flag != nil && v.IsSlice() && v.Tag.Sep == ',' {
			prefix = word[:max(len(prefix), strings.LastIndex(word, ",")+1)]
		}
		for _, value := range slices.Concat(enumerated(v), values(v.Name, at.flags)) {
			offer(prefix+value, "")
		}
	}
	name, _, joined := strings.Cut(word, "=")
	switch flag := at.flag(name); {
	case at.awaiting != nil:
		offerValues("", at.awaiting.Value)
	case joined && flag != nil:
		offerValues(name+"=", flag.Value)
	case strings.HasPrefix(word, "-"):
		for _, flag := range at.known() {
			for _, spelling := range spellings(flag) {
				offer(spelling, flag.Help)
			}
		}
	default:
		for _, child := range at.command.Children {
			if !child.Hidden && at.arguments == 0 {
				offer(child.Name, child.Help)
			}
		}
		if arg := at.argument(); arg != nil {
			offerValues("", arg)
		}
	}
	return found
}

// cursor is how far a command line has got. Kong's own parser gives up on one that is unfinished.
type cursor struct {
	command   *kong.Node
	arguments int
	flags     map[string]string
	awaiting  *kong.Flag // the next word is its value
}

func (c *cursor) advance(word string) {
	name, value, joined := strings.Cut(word, "=")
	child := slices.IndexFunc(c.command.Children, func(n *kong.Node) bool { return n.Name == word })
	switch flag := c.flag(name); {
	case c.awaiting != nil:
		c.flags[c.awaiting.Name] = word
		c.awaiting = nil
	case flag != nil && (joined || flag.IsBool()):
		c.flags[flag.Name] = value
	case flag != nil:
		c.awaiting = flag
	case strings.HasPrefix(word, "-"):
	case child >= 0 && c.arguments == 0:
		c.command = c.command.Children[child]
	default:
		c.arguments++
	}
}

// effective is the command that would run if no other were named.
func (c *cursor) effective() *kong.Node {
	if c.command.DefaultCmd != nil {
		return c.command.DefaultCmd
	}
	return c.command
}

func (c *cursor) known() []*kong.Flag { return slices.Concat(c.effective().AllFlags(true)...) }

func (c *cursor) flag(word string) *kong.Flag {
	for _, flag := range c.known() {
		isShort := flag.Short != 0 && word == "-"+string(flag.Short)
		if isShort || slices.Contains(spellings(flag), word) {
			return flag
		}
	}
	return nil
}

func (c *cursor) argument() *kong.Value {
	for i, arg := range c.effective().Positional {
		if i == c.arguments || arg.IsCumulative() {
			return arg
		}
	}
	return nil
}

func spellings(flag *kong.Flag) []string {
	if flag.Tag.Negatable != "" {
		return []string{"--" + flag.Name, "--no-" + flag.Name}
	}
	return []string{"--" + flag.Name}
}

// enumerated lists the words that a value is limited to, by its tag or by its type. To learn a
// type's words, it offers the type an empty text and reads them from the refusal.
func enumerated(v *kong.Value) []string {
	t := v.Target.Type()
	if v.IsSlice() {
		t = t.Elem()
	}
	if typed, ok := reflect.TypeAssert[encoding.TextUnmarshaler](reflect.New(t)); ok {
		if refusal, ok := errors.AsType[*jsonx.NotOneOf](typed.UnmarshalText(nil)); ok {
			return refusal.Allowed
		}
	}
	return strings.FieldsFunc(v.Enum, func(r rune) bool { return r == ',' })
}
