package image

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"cuferry/core/array"
)

type ptxSyntax struct{ start, inert, entry, parameter *regexp.Regexp }

// syntax is compiled at first use, to keep loading the library cheap.
var syntax = sync.OnceValue(func() ptxSyntax {
	const comment = `//[^\n]*(?:\n|$)|/\*(?:[^*]|\*+[^*/])*\*+/`
	return ptxSyntax{
		start:     regexp.MustCompile(`^(?:\s|` + comment + `)*\.version\s`),
		inert:     regexp.MustCompile(comment + `|"[^"\n]*"`),
		entry:     regexp.MustCompile(`\.entry\s+([\w$%]+)\s*(?:\(([^)]*)\))?[^{(]*\{`),
		parameter: regexp.MustCompile(`\.([bsuf])(8|16|32|64|128)\b[^\[]*(?:\[(\d{1,6})\])?\s*$`),
	}
})

func isPTX(text string) bool { return syntax().start.MatchString(text) }

// readPTX leaves the instructions to the driver's compiler.
func (m *Image) readPTX(text string) error {
	text = syntax().inert.ReplaceAllString(text, " ")
	entries := syntax().entry.FindAllStringSubmatch(text, -1)
	if strings.Count(text, "{") != strings.Count(text, "}") || strings.Count(text, "(") != strings.Count(text, ")") {
		return errors.New("its brackets do not match")
	}
	for _, entry := range entries {
		m.add(entry[1], ptxParameters(entry[2]))
	}
	return nil
}

func ptxParameters(list string) []Parameter {
	parameters := []Parameter{}
	if strings.TrimSpace(list) == "" {
		return parameters
	}
	for declaration := range strings.SplitSeq(list, ",") {
		parts := syntax().parameter.FindStringSubmatch(declaration)
		if parts == nil {
			return nil
		}
		bits, _ := strconv.Atoi(parts[2]) // the pattern admits only numbers
		length, notArray := strconv.Atoi(parts[3])
		parameter := Parameter{Bytes: array.Bytes(bits / 8)}
		switch {
		case notArray == nil:
			parameter.Bytes *= array.Bytes(length)
		case parts[1] == "f":
			parameter.Class = Float
		case parts[1] != "b":
			parameter.Class = Integer
		}
		parameters = append(parameters, parameter)
	}
	return parameters
}
