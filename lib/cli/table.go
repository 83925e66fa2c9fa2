package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Table writes rows in columns, for a person.
func (a *App) Table(rows [][]string) {
	columns := tabwriter.NewWriter(a, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.ReplaceAll(OneLine(cell), "\t", " ")
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // Write has dealt with it
}
