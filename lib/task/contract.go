package task

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
)

// Contract is a task's done_when.
type Contract []Clause

// Clause is a check to run or a statement for the auditor, never both.
type Clause struct {
	Run       string
	Statement string
}

// ParseClause reads a line of prose. It is a check if it is just a backticked command and
// "passes", "succeeds" or "exits 0".
//
// It reads from the end and stops as soon as it knows, because a Markdown item is parsed again
// for each line that is added to it.
func ParseClause(text string) Clause {
	text = strings.TrimSpace(text)
	statement := Clause{Statement: text}

	rest, verb := cutLastWord(strings.TrimSuffix(text, "."))
	if verb == "0" {
		rest, verb = cutLastWord(rest)
		verb += " 0"
	}
	if !slices.Contains([]string{"passes", "succeeds", "exits 0"}, strings.ToLower(verb)) {
		return statement
	}
	rest, closed := strings.CutSuffix(strings.TrimSpace(rest), "`")
	if !closed || strings.LastIndexByte(rest, '`') != 0 {
		return statement
	}
	command := rest[1:]
	if strings.TrimSpace(command) == "" {
		return statement
	}
	return Clause{Run: command}
}

// cutLastWord splits off the letters and digits that end a text.
func cutLastWord(text string) (rest, word string) {
	text = strings.TrimSpace(text)
	rest = strings.TrimRightFunc(text, alphanumeric)
	return rest, text[len(rest):]
}

// Checks returns the commands, each once.
func (c Contract) Checks() []string { return c.collect(func(c Clause) string { return c.Run }) }

// Statements returns the statements, each once.
func (c Contract) Statements() []string {
	return c.collect(func(c Clause) string { return c.Statement })
}

func (c Contract) collect(part func(Clause) string) []string {
	var all []string
	seen := map[string]bool{}
	for _, clause := range c {
		if text := part(clause); text != "" && !seen[text] {
			seen[text] = true
			all = append(all, text)
		}
	}
	return all
}

// Reworded returns the task's done_when and milestones with a clause in place of the contract's nth statement.
func (t *Task) Reworded(n int, clause Clause) (Contract, []Milestone, error) {
	statements := t.Contract().Statements()
	if n < 1 || n > len(statements) {
		return nil, nil, fault.Refuse(fault.Usage, "%s has no statement %d, since its contract has %d; count them from 1, without the checks", t.ID, n, len(statements))
	}
	reword := func(c Contract) Contract {
		c = slices.Clone(c)
		for i := range c {
			if c[i].Statement == statements[n-1] {
				c[i] = clause
			}
		}
		return c
	}
	milestones := slices.Clone(t.Milestones)
	for i := range milestones {
		milestones[i].DoneWhen = reword(milestones[i].DoneWhen)
	}
	return reword(t.DoneWhen), milestones, nil
}

// IsZero makes an empty contract the same as none.
func (c Contract) IsZero() bool { return len(c) == 0 }

// UnmarshalJSONFrom reads a list of clauses, or one.
func (c *Contract) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return (*jsonx.List[Clause])(c).UnmarshalJSONFrom(dec)
}

type check struct {
	Run string `json:"run"`
}

// MarshalJSONTo writes a statement as a string and a check as {"run": CMD}.
func (c Clause) MarshalJSONTo(enc *jsontext.Encoder) error {
	if c.Run == "" {
		return json.MarshalEncode(enc, c.Statement)
	}
	return json.MarshalEncode(enc, check{c.Run})
}

// UnmarshalJSONFrom reads either form. An empty clause is refused, since it could not fail.
func (c *Clause) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	if err != nil {
		return err
	}
	var text string
	var object check
	if json.Unmarshal(value, &text) == nil {
		*c = ParseClause(text)
	} else if json.Unmarshal(value, &object, jsonx.Strict) == nil {
		*c = Clause{Run: object.Run}
	}
	if strings.TrimSpace(c.Run+c.Statement) == "" {
		return errors.New(`write a statement as a string, or a check as {"run": "COMMAND"} with no other key`)
	}
	return nil
}
