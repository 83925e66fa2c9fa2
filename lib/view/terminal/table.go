package terminal

import (
	"path"
	"slices"
	"strings"

	"fleetkit/lib/view"
)

type column struct {
	title string
	cell  func(*view.Run) label
	brief func(*view.Run) label // in place of cell, when the column is cut
	rank  int                   // the lowest gets room first
	least int                   // the width to which it may be cut; zero is not at all
	right bool                  // aligned to the right
	aside string                // how it reads on a live run's second line if the row has no room; {} is the cell
}

var columns = []column{
	{title: "ID", rank: 0, least: 14, cell: func(r *view.Run) label { return bold(r.ID) }},
	{title: "LANE", rank: 4, least: 8, aside: "on {}", cell: func(r *view.Run) label { return plain(r.Lane) }},
	{title: "STATE", rank: 1, cell: func(r *view.Run) label { return r.State }},
	{title: "FOR", rank: 2, right: true, cell: func(r *view.Run) label { return quiet(view.Ago(r.Since)) }},
	{title: "ROLE", rank: 10, least: 14, cell: func(r *view.Run) label { return plain(r.Role) }},
	{title: "MODEL", rank: 3, least: 18, aside: "{}", cell: func(r *view.Run) label { return r.Model.Label() }, brief: bareModel},
	{title: "TURNS", rank: 12, right: true, cell: func(r *view.Run) label { return plain(r.Turns) }},
	{title: "TOKENS", rank: 11, right: true, cell: func(r *view.Run) label { return plain(r.Tokens) }},
	{title: "COST", rank: 5, right: true, aside: "{}", cell: func(r *view.Run) label { return plain(r.Cost) }},
	{title: "CTX", rank: 7, right: true, aside: "ctx {}", cell: func(r *view.Run) label { return r.Context.Label() }},
	{title: "STEPS", rank: 8, right: true, aside: "steps {}", cell: func(r *view.Run) label { return plain(r.Milestones.String()) }},
	{title: "VERDICT", rank: 6, aside: "{}", cell: func(r *view.Run) label { return r.Verdict }},
	{title: "DOING", rank: 13, least: 24, aside: "{}", cell: func(r *view.Run) label { return quiet(r.Doing) }},
}

// bareModel leaves out the harness and the provider, since ids differ most at their ends.
func bareModel(r *view.Run) label {
	m := r.Model
	if _, id, ok := strings.Cut(m.Name, ":"); ok {
		m.Name = path.Base(id)
	}
	return m.Label()
}

const gutter = 2

// fit gives each column a width, which is zero if it is empty or there is no room for it.
func fit(wanted []int, room int) []int {
	order := make([]int, len(columns))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return columns[a].rank - columns[b].rank })
	widths := make([]int, len(columns))
	room += gutter // The last column needs no gutter.
	for _, i := range order {
		need := wanted[i]
		if least := columns[i].least; least > 0 {
			need = min(need, least)
		}
		if need > 0 && need+gutter <= room {
			widths[i] = need
			room -= need + gutter
		}
	}
	for _, i := range order {
		if widths[i] > 0 {
			more := min(room, wanted[i]-widths[i])
			widths[i] += more
			room -= more
		}
	}
	return widths
}

// table adds the runs, and returns the line on which each starts. If chosen is not nil, the
// table has a margin with an arrow at that run.
func (s *sheet) table(runs []*view.Run, chosen *view.Run) (starts []int) {
	rows := make([][]label, len(runs))
	wanted := make([]int, len(columns))
	for y, r := range runs {
		rows[y] = make([]label, len(columns))
		for x, c := range columns {
			cell := c.cell(r)
			cell.Text = safe(cell.Text)
			rows[y][x] = cell
			if cell.Text != "" {
				wanted[x] = max(wanted[x], width(cell.Text), len(c.title))
			}
		}
	}
	margin := ""
	if chosen != nil {
		margin = " "
	}
	widths := fit(wanted, s.Width-len(margin))
	titles := make([]label, len(columns))
	for x, c := range columns {
		titles[x] = quiet(c.title)
	}
	s.row(margin, titles, widths)
	for y, r := range runs {
		starts = append(starts, len(s.lines))
		for x, c := range columns {
			if c.brief != nil && wanted[x] > widths[x] {
				rows[y][x] = c.brief(r)
			}
		}
		if r == chosen {
			s.row("›", rows[y], widths)
		} else {
			s.row(margin, rows[y], widths)
		}
		if r.Need == nil && r.Group != view.Ended {
			s.aside(margin, rows[y], widths)
		}
	}
	return starts
}

func (s *sheet) row(margin string, cells []label, widths []int) {
	parts := make([]label, 0, 2*len(cells)+1)
	parts = append(parts, label{Text: margin, Tone: view.Busy})
	owed := 0 // the spaces that the previous cell still needs after it
	for x, cell := range cells {
		if widths[x] == 0 {
			continue
		}
		text, w := cut(cell.Text, widths[x])
		before, after := 0, widths[x]-w
		if columns[x].right {
			before, after = after, 0
		}
		parts = append(parts, plain(spaces(owed+before)), label{Text: text, Tone: cell.Tone})
		owed = after + gutter
	}
	s.line(parts...)
}

// aside adds a line with the cells for which the row had no room, if there are any.
func (s *sheet) aside(margin string, cells []label, widths []int) {
	var parts []label
	lead := margin + "  └ "
	for x, cell := range cells {
		if widths[x] == 0 && cell.Text != "" && columns[x].aside != "" {
			cell.Text = strings.Replace(columns[x].aside, "{}", cell.Text, 1)
			parts = append(parts, quiet(lead), cell)
			lead = " · "
		}
	}
	if parts != nil {
		s.line(parts...)
	}
}
