// Package prompt holds what workers, designers, auditors and planners are told, as the template files beside this one.
//
// A template's own words are ours. Whatever an agent or a repository wrote goes through fence
// before an auditor reads it, so that it cannot pass for those words.
package prompt

import (
	"embed"
	"strings"
	"sync"
	"text/template"
)

// Planner asks for a plan file. The goal is added to its end.
//
//go:embed planner.txt
var Planner string

//go:embed *.tmpl
var files embed.FS

// The templates are parsed on first use, since most commands write no prompt.
var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"fence": Fence, "bullets": Bullets, "number": func(index int) int { return index + 1 }}
	return template.Must(template.New("").Funcs(functions).ParseFS(files, "*.tmpl"))
})

// Render fills in the template of that name. It panics if data lacks what the template reads,
// which no input can cause.
func Render(name string, data any) string {
	var text strings.Builder
	if err := templates().ExecuteTemplate(&text, name+".tmpl", data); err != nil {
		panic(err)
	}
	return strings.TrimSpace(text.String())
}

// Fence puts text inside a Markdown fence that it cannot close.
func Fence(text string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)

	// A prompt may be passed in argv, which cannot hold a NUL.
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	return fence + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

// Bullets makes a Markdown list.
func Bullets(lines []string) string { return "- " + strings.Join(lines, "\n- ") }
