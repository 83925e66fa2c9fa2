package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	codesFile = "lib/fault/codes.go"
	codesPage = "schemas/errors.md"
)

// declaredWords returns the value of each constant in a file, by its name.
func declaredWords(t *testing.T, path string) map[string]string {
	t.Helper()
	parsed, err := parser.ParseFile(positions, filepath.Join(root, path), nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	words := map[string]string{}
	for node := range ast.Preorder(parsed) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			words[spec.Names[0].Name] = strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`)
		}
	}
	if len(words) == 0 {
		t.Fatalf("%s declares no constants", path)
	}
	return words
}

// documentedCodes returns each code's exit codes, as the manual's tables have them.
func documentedCodes(t *testing.T) map[string][]string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(root, codesPage))
	if err != nil {
		t.Fatal(err)
	}
	exits := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\| ([^|]+) \\|").FindAllStringSubmatch(string(page), -1) {
		if exits[row[1]] != nil {
			t.Errorf("%s lists %s twice", codesPage, row[1])
		}
		exits[row[1]] = strings.Split(row[2], ", ")
	}
	return exits
}

// productFiles returns the Go files that the binaries are built from.
func productFiles(t *testing.T) []file {
	t.Helper()
	return slices.DeleteFunc(parse(t, "cmd", "lib"), file.isTest)
}

// qualifiedName spells a name as other packages would, such as "fault.Code", or returns "".
func qualifiedName(in *ast.File, e ast.Node) string {
	switch e := e.(type) {
	case *ast.Ident:
		return in.Name.Name + "." + e.Name
	case *ast.SelectorExpr:
		if pkg, ok := e.X.(*ast.Ident); ok {
			return pkg.Name + "." + e.Sel.Name
		}
	}
	return ""
}

func TestTheManualListsExactlyTheCodes(t *testing.T) {
	documented := documentedCodes(t)
	constants := map[string]string{}
	for name, word := range declaredWords(t, codesFile) {
		if other := constants[word]; other != "" {
			t.Errorf("fault.%s and fault.%s are both %q", name, other, word)
		}
		constants[word] = name
		if documented[word] == nil {
			t.Errorf("%s has no row for %s", codesPage, word)
		}
	}
	for word := range documented {
		if constants[word] == "" {
			t.Errorf("%s has no constant for %s", codesFile, word)
		}
	}
}

func TestEveryCodeIsUsed(t *testing.T) {
	used := map[string]bool{}
	for _, f := range productFiles(t) {
		if f.path == codesFile {
			continue
		}
		for node := range ast.Preorder(f.File) {
			used[qualifiedName(f.File, node)] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(declaredWords(t, codesFile))) {
		if !used["fault."+name] {
			t.Errorf("nothing but tests uses fault.%s", name)
		}
	}
}

func TestTheManualHasEachCodesExit(t *testing.T) {
	exitOf := map[string]int{"fault.Fail": 1, "fault.Refuse": 2, "fault.NeedPerson": 3, "fault.TryLater": 75}
	declared := declaredWords(t, codesFile)
	given := map[string][]string{}
	for _, f := range productFiles(t) {
		for node := range ast.Preorder(f.File) {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				continue
			}
			exit, ok := exitOf[qualifiedName(f.File, call.Fun)]
			if !ok {
				continue
			}
			if word, ok := declared[strings.TrimPrefix(qualifiedName(f.File, call.Args[0]), "fault.")]; ok {
				given[word] = append(given[word], strconv.Itoa(exit))
			}
		}
	}
	// dispatch passes this one in a variable, when the members of a chain are unfit for different reasons.
	given["no-model"] = append(given["no-model"], "2")

	documented := documentedCodes(t)
	for word, exits := range given {
		exits = slices.Compact(slices.Sorted(slices.Values(exits)))
		if !slices.Equal(exits, documented[word]) {
			t.Errorf("%s exits with %v, but %s says %v", word, exits, codesPage, documented[word])
		}
	}
}

func TestNoCodeIsALiteral(t *testing.T) {
	for _, f := range productFiles(t) {
		for node := range ast.Preorder(f.File) {
			if code := literalCode(f.File, node); code != "" {
				t.Errorf("%s:%d: use a constant of %s for the code %s", f.path, positions.Position(node.Pos()).Line, codesFile, code)
			}
		}
	}
}

func TestLiteralCodesAreRecognised(t *testing.T) {
	for expression, want := range map[string]string{
		`fault.Refuse("a", "text")`:         `"a"`,
		`fault.New(1, "a", "text")`:         `"a"`,
		`fault.Is(err, "a")`:                `"a"`,
		`fault.Code("a")`:                   `"a"`,
		`fault.Error{Exit: 1, Code: "a"}`:   `"a"`,
		`fault.Refuse(fault.Usage, "text")`: "",
		`fault.Error{Message: "text"}`:      "",
		`errors.New("text")`:                "",
	} {
		parsed, err := parser.ParseExpr(expression)
		if err != nil {
			t.Fatal(err)
		}
		if got := literalCode(&ast.File{Name: ast.NewIdent("main")}, parsed); got != want {
			t.Errorf("%s: found %s, want %s", expression, got, want)
		}
	}
}

// codeArgument is the place of the code among the arguments of each function that takes one.
var codeArgument = map[string]int{
	"fault.Fail": 0, "fault.Refuse": 0, "fault.NeedPerson": 0, "fault.TryLater": 0, "fault.Code": 0,
	"fault.New": 1, "fault.Is": 1,
}

// literalCode returns the string literal that a call or a fault.Error has for its code, or "".
func literalCode(in *ast.File, node ast.Node) string {
	var code ast.Expr
	switch n := node.(type) {
	case *ast.CallExpr:
		if i, ok := codeArgument[qualifiedName(in, n.Fun)]; ok {
			code = n.Args[i]
		}
	case *ast.CompositeLit:
		if qualifiedName(in, n.Type) == "fault.Error" {
			code = fieldValue(n, "Code")
		}
	}
	if literal, ok := code.(*ast.BasicLit); ok && literal.Kind == token.STRING {
		return literal.Value
	}
	return ""
}

func fieldValue(literal *ast.CompositeLit, name string) ast.Expr {
	for _, element := range literal.Elts {
		if field, ok := element.(*ast.KeyValueExpr); ok && field.Key.(*ast.Ident).Name == name {
			return field.Value
		}
	}
	return nil
}
