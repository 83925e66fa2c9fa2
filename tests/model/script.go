package model

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// rule is the steps for the requests that it matches.
type rule struct {
	model string // "*" for any
	text  string // must occur in a user's message
	steps []step
}

// step is one reply.
type step struct {
	verb, arg, text string

	header http.Header
	served string
	usage  usage
	after  string // a file that must exist first
}

// usage is the tokens of one reply. The input leaves out the cached ones.
type usage struct{ input, output, cached int }

func plain(verb, text string) step {
	return step{verb: verb, text: text, header: http.Header{}, usage: usage{input: 100, output: 20}}
}

// parse reads a script. tests/README.md has the format.
func parse(script string) ([]rule, error) {
	rules, next := []rule{{model: "*"}}, plain("", "")
	for n, line := range strings.Split(script, "\n") {
		last := &rules[len(rules)-1]
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		arg, text, _ := strings.Cut(rest, " ")
		var err error
		switch verb {
		case "", "#":
		case "on":
			rules = append(rules, rule{model: arg, text: unquote(text)})
		case "header":
			next.header.Add(strings.TrimSuffix(arg, ":"), text)
		case "served":
			next.served = rest
		case "after":
			next.after = rest
		case "usage":
			_, err = fmt.Sscan(rest+" 0", &next.usage.input, &next.usage.output, &next.usage.cached)
		case "|":
			if len(last.steps) == 0 {
				err = fmt.Errorf("no step to continue")
				break
			}
			last.steps[len(last.steps)-1].text += rest + "\n"
		case "say", "run", "background", "delegate", "todo", "hang", "think", "cut":
			arg, text = "", rest
			fallthrough
		case "write", "read", "call", "fail":
			if _, named := failures[arg]; verb == "fail" && !named {
				_, err = strconv.Atoi(arg)
			}
			next.verb = verb
			next.arg = arg
			next.text = unquote(text)
			last.steps = append(last.steps, next)
			next = plain("", "")
		default:
			err = fmt.Errorf("unknown word %q", verb)
		}
		if err != nil {
			return nil, fmt.Errorf("model script, line %d: %w", n+1, err)
		}
	}
	// Steps before the first "on" are for whatever no rule matches.
	return append(rules[1:], rules[0]), nil
}

func unquote(text string) string {
	if s, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return s
	}
	return text
}

func (r rule) matches(req *Request) bool {
	otherModel := r.model != "*" && r.model != req.Model
	if len(r.steps) == 0 || otherModel {
		return false
	}
	for _, m := range req.History {
		if m.Role == "user" && strings.Contains(m.Text, r.text) {
			return true
		}
	}
	return r.text == ""
}

// step returns the nth step. Past the end the last one repeats, unless it calls a tool.
func (r rule) step(n int) step {
	s := r.steps[min(n, len(r.steps)-1)]
	if n >= len(r.steps) && s.calls() {
		return plain("say", "Done.")
	}
	return s
}

func (s step) calls() bool {
	return slices.Contains([]string{"write", "run", "read", "todo", "call", "background", "delegate"}, s.verb)
}

func (s step) answers() bool { return s.verb == "say" || s.calls() }
