package markdown

import (
	"slices"
	"strings"

	"fleetkit/lib/task"
)

// formerRevision returns the Revision that the first release gave a file, or "" if it refused it.
// This file is that release's reader. It must not be improved, or the runs that it made would no
// longer be recognised.
func formerRevision(lines []string) string {
	var former task.Task
	var brief []string
	var fence string
	for i := 0; i < len(lines); i++ {
		inline, isLabel := formerLabel(lines[i])
		fence = formerFence(fence, lines[i])
		if fence != "" || !isLabel {
			brief = append(brief, lines[i])
			continue
		}
		items, linesTaken := formerItems(lines[i+1:])
		if inline != "" {
			items = slices.Insert(items, 0, inline)
		}
		if len(items) == 0 {
			return ""
		}
		for _, item := range items {
			former.DoneWhen = append(former.DoneWhen, task.ParseClause(item))
		}
		i += linesTaken
	}
	former.Brief = strings.TrimSpace(strings.Join(brief, "\n"))
	return former.Revision()
}

// formerFence returns the code fence that is open after line.
func formerFence(open, line string) string {
	line = strings.TrimSpace(line)
	if open != "" {
		if strings.HasPrefix(line, open) && strings.Trim(line, open[:1]) == "" {
			return ""
		}
		return open
	}
	for _, mark := range []string{"`", "~"} {
		rest := strings.TrimLeft(line, mark)
		fence := line[:len(line)-len(rest)]
		if len(fence) >= 3 && !strings.Contains(rest, mark) {
			return fence
		}
	}
	return ""
}

// formerLabel recognises the contract's label, and returns the clause that follows its colon, if any.
func formerLabel(line string) (inline string, ok bool) {
	label, inline, _ := strings.Cut(line, ":")
	words := strings.Fields(strings.Trim(strings.TrimSpace(label), "#*_ "))
	return strings.TrimSpace(strings.TrimLeft(inline, "*_")), strings.EqualFold(strings.Join(words, " "), "done when")
}

// formerItems reads the list at the start of lines, and says how many lines it took.
func formerItems(lines []string) (items []string, linesTaken int) {
	var item *strings.Builder // It is nil before the first bullet.
	endItem := func() {
		if item != nil && item.Len() > 0 {
			items = append(items, item.String())
		}
	}
	for i, line := range lines {
		text := strings.TrimSpace(line)
		if text == "" {
			continue
		}
		afterBlank := i > linesTaken
		underlinesLabel := i == 0 && strings.Trim(text, "-=") == ""
		start, startsItem := formerItem(text)
		switch {
		case underlinesLabel:
		case startsItem:
			endItem()
			item = &strings.Builder{}
			item.WriteString(start)
		case item != nil && formerContinues(item.String(), line, afterBlank):
			item.WriteString(" " + text)
		default:
			endItem()
			return items, linesTaken
		}
		linesTaken = i + 1
	}
	endItem()
	return items, linesTaken
}

// formerContinues reports whether a line that has no bullet belongs to the item above it.
func formerContinues(item, line string, afterBlank bool) bool {
	if strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t") {
		return true
	}
	startsBlock := afterBlank || strings.HasPrefix(strings.TrimSpace(line), "#") || formerFence("", line) != ""
	// A check is complete as it stands, and more words would quietly turn it into a statement.
	return !startsBlock && task.ParseClause(item).Run == ""
}

// formerItem strips a bullet or a number, and then a checkbox.
func formerItem(text string) (string, bool) {
	words := strings.Fields(text)
	if len(words) == 0 {
		return "", false
	}
	marker := words[0]
	unnumbered := strings.TrimLeft(marker, "0123456789")
	numbered := unnumbered != marker && (unnumbered == "." || unnumbered == ")")
	if !numbered && !slices.Contains([]string{"-", "*", "+", "•"}, marker) {
		return "", false
	}
	item := strings.TrimSpace(text[len(marker):])
	for _, box := range []string{"[ ]", "[x]", "[X]"} {
		item = strings.TrimPrefix(item, box)
	}
	return strings.TrimSpace(item), true
}
