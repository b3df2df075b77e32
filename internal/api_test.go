// Package internal_test holds the tree to what docs/api.md says of it.
package internal_test

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	module     = "github.com/faultline/faultline/"
	disclaimer = "It is no part of the Go API."
)

func apiPackages(t *testing.T) (folders []string) {
	page, err := os.ReadFile("docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "## Packages")
	table, _, _ = strings.Cut(table, "These are the Go API")
	for _, match := range regexp.MustCompile("`(.+?)`").FindAllStringSubmatch(table, -1) {
		folders = append(folders, match[1])
	}
	return folders
}

// importable returns the files of the packages outside any internal folder, by folder.
func importable(t *testing.T) map[string][]*ast.File {
	packages := map[string][]*ast.File{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "internal" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") && !strings.HasPrefix(path, "examples") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		packages[filepath.Dir(path)] = append(packages[filepath.Dir(path)], file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

func TestEachPackageIsDocumentedAPIOrSaysThatItIsNone(t *testing.T) {
	t.Chdir("..")
	api, packages := apiPackages(t), importable(t)
	for _, folder := range api {
		if len(packages[folder]) == 0 {
			t.Errorf("docs/api.md lists %s, which is no package", folder)
		}
		for _, file := range packages[folder] {
			for _, name := range undocumentedFields(file) {
				t.Errorf("%s: no comment explains %s", folder, name)
			}
		}
	}
	for folder, files := range packages {
		disclaims := slices.ContainsFunc(files, func(f *ast.File) bool { return strings.Contains(f.Doc.Text(), disclaimer) })
		if strings.HasPrefix(folder, "examples") {
			wantOnlyAPIImports(t, folder, files, api)
		} else if files[0].Name.Name != "main" && disclaims == slices.Contains(api, folder) {
			t.Errorf("%s must be either in docs/api.md or say %q", folder, disclaimer)
		}
	}
}

func wantOnlyAPIImports(t *testing.T, folder string, files []*ast.File, api []string) {
	for _, file := range files {
		for _, spec := range file.Imports {
			path, _ := strconv.Unquote(spec.Path.Value) // The parser has accepted it.
			if ours, isOurs := strings.CutPrefix(path, module); isOurs && !slices.Contains(api, ours) {
				t.Errorf("%s imports %s", folder, ours)
			}
		}
	}
}

// undocumentedFields looks at fields and interface methods, which the linter passes over. One comment may explain several.
func undocumentedFields(file *ast.File) (names []string) {
	ast.Inspect(file, func(n ast.Node) bool {
		spec, isType := n.(*ast.TypeSpec)
		if !isType || !spec.Name.IsExported() {
			return true
		}
		fields, comment := new(ast.FieldList), ""
		if s, ok := spec.Type.(*ast.StructType); ok {
			fields = s.Fields
		} else if i, ok := spec.Type.(*ast.InterfaceType); ok {
			fields = i.Methods
		}
		for _, field := range fields.List {
			own := field.Doc.Text() + field.Comment.Text()
			comment = cmp.Or(own, comment)
			for _, name := range field.Names {
				if name.IsExported() && own == "" && !strings.Contains(comment, name.Name) {
					names = append(names, spec.Name.Name+"."+name.Name)
				}
			}
		}
		return false
	})
	return names
}
