package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// checkCallers refuses a literal of a launcher, or of a struct among its arguments, that leaves out a field. Go would
// pass a zero for it.
func checkCallers(folder string, fields map[string][]string) error {
	var problems error
	files := token.NewFileSet()
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if literal, isLiteral := node.(*ast.CompositeLit); isLiteral && literal.Type != nil {
				name, generated := strings.CutPrefix(types.ExprString(literal.Type), "cuda.")
				if left := leftOut(literal, fields[name]); generated && len(left) > 0 {
					problems = errors.Join(problems, fmt.Errorf("%v: cuda.%s leaves out %s",
						files.Position(literal.Pos()), name, strings.Join(left, ", ")))
				}
			}
		}
		return nil
	})
	return errors.Join(err, problems)
}

func leftOut(literal *ast.CompositeLit, fields []string) []string {
	return slices.DeleteFunc(slices.Clone(fields), func(field string) bool {
		return slices.ContainsFunc(literal.Elts, func(element ast.Expr) bool {
			pair, keyed := element.(*ast.KeyValueExpr)
			return keyed && types.ExprString(pair.Key) == field
		})
	})
}
