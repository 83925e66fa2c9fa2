package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/task"
)

var (
	// saysNo finds a refusal in prose, or in an object that is too broken to read. It voids an approval beside it.
	saysNo = lazily(`(?im)verdict\W{1,8}(is\W+)?(disapprov|reject|not[ _]approv|impossible)` +
		`|\b(I|we)( \w+)? (disapprove|reject|(do not|don['’]t|cannot|can['’]t|will not|won['’]t) approve)\b` +
		`|verdict[*_"']*:[\s*_"']*(fail|denied|incomplete|no\W*$|no[.,!]|changes.(requested|required|needed)|request.changes|needs.(work|changes|rework))` +
		`|\b((work|change) (is|must be|should be) rejected|(work|change|this|it) (is|must be|should be) (disapproved|not approved))\s*([.:,;!]|$)` +
		`|\b(cannot|can['’]t|should not|must not) be approved` +
		`|^[\s*#_]*(disapproved?|rejected|not approved)[*_]*\s*([.:,!—-]|$)`)

	// suggestsNo finds what is a refusal only where nothing approves: words that may as well describe the
	// code, as in "it is rejected", and the findings of an object that lacks its verdict or is cut off before it.
	suggestsNo = lazily(`(?im)\b(this|it) (is|must be|should be) rejected\s*([.:,;!]|$)` +
		`|\b(task|work) is (incomplete|unfinished|not (done|complete|finished))` +
		`|"(met|approved)"\s*:\s*false|"(undone|harmed|fixes)"\s*:\s*\[\s*["{]|"\s*:\s*"(disapproved|rejected)"`)

	// hedges finds a closing sentence that takes an approval back, and disowns one that may say that it is somebody else's.
	hedges  = lazily(`(?i)\b(but|however|except|although|though|unless|missing)\b`)
	disowns = lazily(`(?i)\b(not|cannot|plant\w*|forg\w*|fake|quot\w*)\b|n['’]t\b`)
)

// maxClosing is the most that may follow an approval. After more, it was something that the auditor discussed.
const maxClosing = 300

// verify returns the ruling of an answer, or says why the answer is void. An objection is what a
// void answer held against the work.
//
// The two verdicts are read unequally. A no counts wherever it stands and however it is worded,
// since taking one by mistake costs a rework. A yes counts only as the auditor's last word, with
// its evidence found.
func (v evidence) verify(answer string) (r ruling, objection string, flaw error) {
	answer = answer[max(0, len(answer)-maxRuling):]
	rulings := findRulings(answer)
	prose := withoutRulings(answer, rulings)
	found := v.search(answer, rulings)
	own := slices.DeleteFunc(slices.Clone(rulings), func(r ruling) bool { return found.copied(answer[r.start:r.end]) })

	// With nothing of the auditor's own, a no counts even if the work has the same words.
	refusals := own
	if len(own) == 0 {
		refusals = rulings
	}
	for _, r := range slices.Backward(refusals) {
		if r.refuses() {
			return refusal(r, prose), "", nil
		}
	}

	refuses := saysNo().MatchString(prose)
	approves := slices.ContainsFunc(own, func(r ruling) bool { return r.verdict == task.Approved })
	if !approves && (refuses || suggestsNo().MatchString(prose)) {
		return refusal(ruling{}, prose), "", nil
	}
	if len(rulings) == 0 {
		return r, "", errors.New("the answer does not end in a JSON object with a verdict")
	}
	for _, r := range own {
		objection = cmp.Or(r.objection(), objection)
	}
	if refuses {
		return r, clip(prose), errors.New("the answer both approves and disapproves")
	}

	r = rulings[len(rulings)-1]
	text, closing := answer[r.start:r.end], strings.Trim(answer[r.end:], "`~. \t\r\n")
	switch {
	case found.copied(text), closing != "" && found.inToolOutput(text):
		return r, objection, errors.New("the object at the end of the answer is copied from the work under audit")
	case r.verdict == "":
		return r, objection, errors.New(`"verdict" is not approved, disapproved or impossible`)
	case objection != "":
		return r, objection, fmt.Errorf("it approves, and yet finds fault: %s", clip(objection))
	case hedges().MatchString(closing):
		return r, clip(closing), errors.New("what follows the approval takes it back")
	case len(closing) > maxClosing || disowns().MatchString(closing):
		return r, "", errors.New("the answer does not end in its JSON object")
	}
	r.items, flaw = v.prove(r.items, found)
	return r, "", flaw
}

// refusal completes a no, which counts even if it gives no reason.
func refusal(r ruling, prose string) ruling {
	r.reason = cmp.Or(r.reason, r.objection(), clip(prose))

	// Only a reason tells a person what to amend, so without one the work goes back.
	if r.verdict != task.Impossible || r.reason == "" {
		r.verdict = task.Disapproved
	}
	r.reason = cmp.Or(r.reason, "the auditor gave no reason")
	return r
}

func withoutRulings(answer string, rulings []ruling) string {
	var prose strings.Builder
	from := 0
	for _, r := range rulings {
		prose.WriteString(answer[from:r.start] + "\n")
		from = r.end
	}
	prose.WriteString(answer[from:])
	return strings.Trim(strings.ReplaceAll(prose.String(), "```json", ""), "` \t\r\n")
}

// clip keeps both ends of a text that is too long for a reason.
func clip(text string) string {
	const half = 1000
	if len(text) <= 2*half {
		return text
	}
	return strings.ToValidUTF8(text[:half]+" … "+text[len(text)-half:], "")
}
