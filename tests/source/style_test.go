package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"testing"
)

func TestStatementsTakeOneStep(t *testing.T) {
	for _, f := range parse(t, "cmd", "lib", "tests") {
		ast.Inspect(f.File, func(node ast.Node) bool {
			if advice := dense(node); advice != "" {
				t.Errorf("%s:%d: %s", f.path, positions.Position(node.Pos()).Line, advice)
			}
			return true
		})
	}
}

func TestDenseStatementsAreRecognised(t *testing.T) {
	for statement, want := range map[string]bool{
		"if r.Stop = true; ok {}":       true,
		"if n++; ok {}":                 true,
		"if a, b = 1, 2; ok {}":         true,
		"switch r.N, err = f(); err {}": true,
		"a, b, c := 1, 2, 3":            true,
		"_ = a && b || c":               true,
		"if err := f(); err != nil {}":  false,
		"if n, err = f(); ok {}":        false,
		"a, b, c := f()":                false,
		"_ = (a && b) || c":             false,
	} {
		parsed, err := parser.ParseExpr("func() {" + statement + "}")
		if err != nil {
			t.Fatal(err)
		}
		got := false
		ast.Inspect(parsed, func(node ast.Node) bool {
			got = got || dense(node) != ""
			return true
		})
		if got != want {
			t.Errorf("%s: dense is %v, want %v", statement, got, want)
		}
	}
}

// dense says how to unpack a node that does too much at once, or returns "".
func dense(node ast.Node) string {
	const unpackHeader = "change state in a statement of its own, not in the header of an if or a switch"
	switch n := node.(type) {
	case *ast.IfStmt:
		if changesState(n.Init) {
			return unpackHeader
		}
	case *ast.SwitchStmt:
		if changesState(n.Init) {
			return unpackHeader
		}
	case *ast.AssignStmt:
		if len(n.Rhs) > 2 {
			return "assign at most two values in a statement"
		}
	case *ast.BinaryExpr:
		if n.Op == token.LOR && (isAnd(n.X) || isAnd(n.Y)) {
			return "name the && that stands inside this ||, or bracket it"
		}
	}
	return ""
}

// changesState allows a declaration, and a call whose results and error go to plain variables.
func changesState(header ast.Stmt) bool {
	assign, ok := header.(*ast.AssignStmt)
	if !ok {
		return header != nil
	}
	if assign.Tok == token.DEFINE {
		return false
	}
	for _, target := range assign.Lhs {
		if _, plain := target.(*ast.Ident); !plain {
			return true
		}
	}
	_, call := assign.Rhs[0].(*ast.CallExpr)
	last := assign.Lhs[len(assign.Lhs)-1].(*ast.Ident)
	return !call || len(assign.Rhs) > 1 || (last.Name != "err" && last.Name != "ok")
}

func isAnd(e ast.Expr) bool {
	binary, ok := e.(*ast.BinaryExpr)
	return ok && binary.Op == token.LAND
}
