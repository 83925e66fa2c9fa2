package markdown

import (
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// contract returns the clauses of every labelled section, and takes their lines from the brief.
func (f *file) contract(blocks []block) (task.Contract, error) {
	var contract task.Contract
	for i := 0; i < len(blocks); {
		b := blocks[i]
		if !startsSection(b, i == 0) {
			if b.kind == heading && i > 0 && mentionsLabel().MatchString(b.text) {
				f.notice(b.first, `the heading %.60q starts no contract, so what is under it is only brief; call it "Done when" if it should`, b.text)
			}
			i++
			continue
		}
		end := i + 1 + sectionLength(b, blocks[i+1:])
		noticesBefore := len(f.notices)
		clauses := f.readSection(blocks[i:end])
		if len(clauses) == 0 && b.label.isDoneWhen() {
			return nil, f.refuse(fault.BadTask, b.first, `no list follows "Done when"; start each condition with "- "`)
		}
		if len(clauses) == 0 && len(f.notices) == noticesBefore {
			f.notice(b.first, `no condition is under %q; list them there, each after "- "`, b.label.name)
		}
		contract = append(contract, clauses...)
		for ; i < end; i++ {
			blocks[i].inContract = true
		}
	}
	return contract, nil
}

func startsSection(b block, opensFile bool) bool {
	if b.label == nil {
		return false
	}
	// A task about validation may well have that word as its title.
	isTitle := opensFile && b.level == 1
	return !b.label.verification || !isTitle
}

// sectionLength returns how many of the blocks that follow a label belong to it. A heading runs
// to the next one of its level. Any other label runs until the prose goes on.
func sectionLength(start block, following []block) int {
	depth := start.depth
	hasChildren := len(following) > 0 && following[0].depth > depth
	if start.kind == item && (hasChildren || start.label.rest != "" || start.label.verification) {
		depth++
	}
	begun := start.label.rest != ""
	for i, b := range following {
		switch {
		case b.depth < depth:
			return i
		case start.kind == heading:
			if b.kind == heading && b.level <= start.level {
				return i
			}
		case b.depth > depth || b.kind == comment:
		case b.kind == item || b.kind == fence:
			begun = true
		case b.kind != paragraph || b.label != nil || begun:
			return i
		default:
			begun = !strings.HasSuffix(withoutEmphasis(b.text), ":")
		}
	}
	return len(following)
}
