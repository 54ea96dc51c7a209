package main

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// module is what a preprocessed .cu file declares outside functions and classes.
type module struct {
	name      string
	constants []namedValue
	enums     map[string]enum
	structs   map[string]structure
	aliases   map[string]string
	kernels   []kernel
}

type namedValue struct {
	file, name string
	value      int64
}

type enum struct {
	file    string
	members []namedValue
}

type structure struct {
	file   string
	fields []variable
	align  int // as __align__ gives it, or 0
}

// variable is a parameter or a field.
type variable struct {
	name, base string
	pointer    bool
	length     int // of an array, or 0
}

type kernel struct {
	module     *module
	name       string
	threads    int64
	parameters []variable // after the first
}

var (
	lineMarker = regexp.MustCompile(`^# \d+ "([^"]*)"`)
	word       = regexp.MustCompile(`"(?:\\.|[^"\\])*"|\d[\w.]*|\w+|<<|>>|::|\S`)
	number     = regexp.MustCompile(`(?i)^(0x[\da-f]+|\d+)[ul]*$`)
	closers    = map[string]string{"(": ")", "[": "]", "{": "}"}
)

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func parse(name, text string) (*module, error) {
	var words, files []string
	file := name
	for line := range strings.Lines(text) {
		if marker := lineMarker.FindStringSubmatch(line); marker != nil {
			file = stem(marker[1])
		} else if !strings.HasPrefix(line, "#") {
			found := word.FindAllString(line, -1)
			words, files = append(words, found...), append(files, slices.Repeat([]string{file}, len(found))...)
		}
	}
	m := &module{name: name, enums: map[string]enum{}, structs: map[string]structure{}, aliases: map[string]string{}}
	for at := 0; at < len(words); {
		end := at + statementLength(words[at:])
		switch words[at] {
		case "namespace":
			end = at + slices.Index(words[at:], "{") + 1
		case "}": // of a namespace
			end = at + 1
		default:
			if err := m.declare(files[at], words[at:end]); err != nil {
				return nil, err
			}
		}
		at = end
	}
	return m, nil
}

// skip returns the position after a word or, if that opens brackets, after the one that closes them.
func skip(words []string, at int) int {
	closer, opens := closers[words[at]]
	for at++; opens && at < len(words); at = skip(words, at) {
		if words[at] == closer {
			return at + 1
		}
	}
	return at
}

// statementLength counts the words up to and with the first semicolon or pair of braces.
func statementLength(words []string) int {
	for at := 0; at < len(words); at = skip(words, at) {
		if words[at] == ";" || words[at] == "{" {
			return skip(words, at)
		}
	}
	return len(words)
}

// list splits words at the commas outside brackets.
func list(words []string) (items [][]string) {
	for start, at := 0, 0; start < len(words); at = skip(words, at) {
		if at == len(words) {
			return append(items, words[start:])
		}
		if words[at] == "," {
			items, start = append(items, words[start:at]), at+1
		}
	}
	return items
}

func inside(words []string, opener int) []string { return words[opener+1 : skip(words, opener)-1] }

func (m *module) declare(file string, words []string) error {
	brace := slices.Index(words, "{")
	switch {
	case slices.Contains(words, "__global__"):
		return m.declareKernel(words[:brace])
	case len(words) < 4:
	case words[0] == "constexpr" && (words[1] == "int" || words[1] == "unsigned") && words[3] == "=":
		for _, item := range list(words[2 : len(words)-1]) {
			if value, known := m.evaluate(item[2:]); known {
				m.constants = append(m.constants, namedValue{file, item[0], value})
			}
		}
	case words[0] == "using" && words[2] == "=":
		m.aliases[words[1]] = m.resolve(words[3 : len(words)-1])
	case words[0] == "enum" && brace == 2:
		e := enum{file: file}
		for i, item := range list(inside(words, brace)) {
			if len(item) > 1 {
				return fmt.Errorf("the enum %s must count from 0", words[1])
			}
			e.members = append(e.members, namedValue{file, item[0], int64(i)})
		}
		m.enums[words[1]] = e
	case words[0] == "struct" && brace > 0 && !slices.Contains(words[:brace], ":"):
		s := structure{file: file, fields: m.fields(inside(words, brace))}
		if words[1] == "__align__" {
			s.align, _ = strconv.Atoi(words[3]) // NVRTC refuses anything else
		}
		m.structs[words[brace-1]] = s
	}
	return nil
}

func (m *module) fields(body []string) (fields []variable) {
	for len(body) > 0 {
		statement := body[:statementLength(body)]
		body = body[len(statement):]
		if len(statement) < 3 || slices.Contains(statement, "(") || statement[0] == "static" || statement[0] == "using" {
			continue
		}
		items := list(statement[:len(statement)-1])
		first := m.variable(items[0])
		fields = append(fields, first)
		for _, item := range items[1:] {
			fields = append(fields, m.variable(append([]string{first.base}, item...)))
		}
	}
	return fields
}

func (m *module) declareKernel(head []string) error {
	bounds := slices.Index(head, "__launch_bounds__")
	if bounds < 0 {
		return fmt.Errorf("the kernel %s needs __launch_bounds__, which gives its threads", head[slices.Index(head, "(")-1])
	}
	name := skip(head, bounds+1)
	k, known := kernel{module: m, name: head[name]}, false
	if k.threads, known = m.evaluate(list(inside(head, bounds+1))[0]); !known {
		return fmt.Errorf("the launch bounds of %s must be made of numbers and of constexpr int outside any class", k.name)
	}
	parameters := list(inside(head, name+1))
	if len(parameters) == 0 || !strings.HasPrefix(strings.Join(parameters[0], " "), "long long") {
		return fmt.Errorf("the first parameter of %s must be the number of its first block, a long long", k.name)
	}
	for _, parameter := range parameters[1:] {
		k.parameters = append(k.parameters, m.variable(parameter))
	}
	m.kernels = append(m.kernels, k)
	return nil
}

func (m *module) variable(words []string) (v variable) {
	if initialiser := slices.Index(words, "="); initialiser >= 0 {
		words = words[:initialiser]
	}
	if bracket := slices.Index(words, "["); bracket >= 0 {
		length, _ := m.evaluate(inside(words, bracket))
		if words, v.length = words[:bracket], int(length); length == 0 {
			return variable{name: words[bracket-1], base: "array of unknown length"}
		}
	}
	last := len(words) - 1
	v.name, v.base, v.pointer = words[last], m.resolve(words[:last]), slices.Contains(words, "*")
	return v
}

// resolve names a type without its qualifiers, namespaces, stars and aliases.
func (m *module) resolve(words []string) string {
	name := strings.Join(slices.DeleteFunc(unqualified(words), func(w string) bool {
		return slices.Contains([]string{"const", "volatile", "__restrict__", "__grid_constant__", "*"}, w)
	}), " ")
	if target, isAlias := m.aliases[name]; isAlias {
		return target
	}
	return name
}

// unqualified returns a copy without the names of namespaces.
func unqualified(words []string) (rest []string) {
	for _, w := range words {
		if w == "::" {
			rest = rest[:max(len(rest)-1, 0)]
		} else {
			rest = append(rest, w)
		}
	}
	return rest
}

// evaluate knows integer arithmetic on the constants so far, the latest of a name counting. Go's operators bind
// otherwise than C's, so it refuses those for which that could matter unless they stand alone.
func (m *module) evaluate(words []string) (int64, bool) {
	terms := unqualified(words)
	if len(terms) > 3 && slices.ContainsFunc(terms, func(t string) bool { return strings.ContainsAny(t, "<>&|^~") }) {
		return 0, false
	}
	for i, term := range terms {
		terms[i] = number.ReplaceAllString(term, "$1")
		for _, c := range m.constants {
			if c.name == term {
				terms[i] = fmt.Sprintf("(%d)", c.value)
			}
		}
	}
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, strings.Join(terms, " "))
	if err != nil || result.Value == nil || result.Value.Kind() != constant.Int {
		return 0, false
	}
	return constant.Int64Val(result.Value)
}
