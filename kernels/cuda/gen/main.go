// Command gen writes the Go side of the kernels: a typed launcher for each family of them, and the constants, enums and
// structs that they share with Go. docs/architecture.md says what it reads in a source.
//
// With -check it writes nothing, and fails if a file is out of date. Either way it fails if a launch in core leaves out
// one of its kernel's parameters.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

const ending = "_gen.go"

func main() {
	check := flag.Bool("check", false, "compare instead of writing")
	compiler := flag.String("cc", "cc", "the C compiler, whose preprocessor is used")
	root := flag.String("root", "../..", "the project's folder")
	flag.Parse()
	if err := run(*root, *compiler, *check); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(root, compiler string, check bool) error {
	folder := filepath.Join(root, "kernels", "cuda")
	paths, err := fs.Glob(os.DirFS(folder), "*.cu")
	if err != nil {
		return err
	}
	var modules []*module
	for _, path := range paths {
		preprocess := exec.Command(compiler, "-E", "-x", "c", "-nostdinc", path)
		preprocess.Dir, preprocess.Stderr = folder, os.Stderr
		text, err := preprocess.Output()
		if err != nil {
			return fmt.Errorf("preprocessing %s: %w", path, err)
		}
		m, err := parse(stem(path), string(text))
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		modules = append(modules, m)
	}
	out, err := generate(modules)
	if err != nil {
		return err
	}
	if err := update(folder, out.files, check); err != nil {
		return err
	}
	return checkCallers(filepath.Join(root, "core"), out.fields)
}

// update makes the generated files of a folder the given ones or, if check is set, fails unless they are.
func update(folder string, files map[string][]byte, check bool) (err error) {
	present, _ := fs.Glob(os.DirFS(folder), "*"+ending) // the pattern is well formed
	for _, name := range present {
		if files[name] == nil {
			files[name] = nil
		}
	}
	for name, text := range files {
		path := filepath.Join(folder, name)
		old, _ := os.ReadFile(path) // a missing file is an empty one
		switch {
		case bytes.Equal(old, text):
		case check:
			err = errors.Join(err, fmt.Errorf("%s does not match the kernels. Run go generate ./kernels/cuda, "+
				"and then bring the callers up to date", name))
		case text == nil:
			err = errors.Join(err, os.Remove(path))
		default:
			err = errors.Join(err, os.WriteFile(path, text, 0o666))
		}
	}
	return err
}
