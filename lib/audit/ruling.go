package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// maxRuling bounds what an auditor can add to a record.
const maxRuling = 256 << 10

// ruling is the object that ends an auditor's answer.
type ruling struct {
	Verdict task.Verdict       `json:"verdict"`
	Reason  string             `json:"reason"`
	Items   []task.Item        `json:"items"`
	Fixes   jsonx.List[string] `json:"fixes"`

	text string // as it was written
}

// parseRuling reads the object at the very end of an answer. One that stands anywhere else may
// be something that the auditor quotes.
func parseRuling(answer string) (r ruling, err error) {
	end := answer[max(0, len(answer)-maxRuling):]
	text := lastObject(strings.TrimRight(end, "`~ \t\r\n")) // The object may stand in a code fence.
	if text == "" {
		return r, errors.New("the answer does not end in a JSON object")
	}
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return r, fmt.Errorf("the object at the end of the answer is no verdict: %w", err)
	}
	r.text = text
	r.Reason = strings.TrimSpace(r.Reason)
	switch {
	case r.Verdict == "" || r.Verdict == task.NoVerdict:
		return r, errors.New(`"verdict" is not approved, disapproved or impossible`)
	case r.Verdict == task.Impossible && r.Reason == "":
		return r, errors.New(`the verdict impossible has no "reason"`)
	case r.Verdict == task.Disapproved && r.reason() == "":
		return r, errors.New("the disapproval names no unmet item, fix or reason")
	}
	return r, nil
}

// lastObject returns the balanced braces that end text, or "". It reads backwards.
func lastObject(text string) string {
	if !strings.HasSuffix(text, "}") {
		return ""
	}
	depth, inString := 0, false
	for i := len(text) - 1; i >= 0; i-- {
		switch c := text[i]; {
		case c == '"' && !endsInEscape(text[:i]):
			inString = !inString
		case inString:
		case c == '}':
			depth++
		case c == '{':
			depth--
			if depth == 0 {
				return text[i:]
			}
		}
	}
	return ""
}

// endsInEscape reports whether an odd number of backslashes ends text.
func endsInEscape(text string) bool {
	backslashes := len(text) - len(strings.TrimRight(text, `\`))
	return backslashes%2 == 1
}

// reason says in a line why the ruling is what it is.
func (r ruling) reason() string {
	if r.Verdict == task.Approved {
		return r.Reason
	}
	var unmet string
	if i := slices.IndexFunc(r.Items, func(item task.Item) bool { return !item.Met }); i >= 0 {
		unmet = fmt.Sprintf("statement %d is not met", r.Items[i].Item)
	}
	return cmp.Or(r.Reason, strings.TrimSpace(strings.Join(r.Fixes, " ")), unmet)
}
