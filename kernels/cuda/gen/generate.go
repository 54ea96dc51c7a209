package main

import (
	"fmt"
	"go/format"
	"maps"
	"slices"
	"strings"

	"cuferry/core/array"
)

// output is the generated package.
type output struct {
	files map[string][]byte
	// fields lists those of each type whose literals must name them all.
	fields map[string][]string

	// declarations has the text of each, by file and name.
	declarations map[string]map[string]string
	// stored is the structs that kernels point to. In Go they have the layout that they have in GPU memory.
	stored map[string]bool
}

// scalar is how a type of C travels: as an argument, in memory, and by which method of Entry.
type scalar struct {
	argument, stored, put string
	size                  int
}

var scalars = map[string]scalar{
	"bool": {"bool", "bool", "bool", 1}, "int": {"int", "int32", "int32", 4}, "unsigned": {"int", "uint32", "uint32", 4},
	"long long": {"int", "int", "int64", 8}, "unsigned long long": {"uint64", "uint64", "uint64", 8},
	"float": {"float32", "float32", "float32", 4}, "double": {"float64", "float64", "float64", 8},
}

func generate(modules []*module) (*output, error) {
	o := &output{
		files: map[string][]byte{}, fields: map[string][]string{},
		declarations: map[string]map[string]string{}, stored: map[string]bool{},
	}
	families := map[string][]kernel{}
	var order []string
	for _, m := range modules {
		for _, c := range m.constants {
			name := exported(c.file) + exported(c.name)
			o.declare(c.file, name, fmt.Sprintf("const %s = %d", name, c.value))
		}
		for _, k := range m.kernels {
			key := k.family()
			if families[key] == nil {
				order = append(order, key)
			}
			families[key] = append(families[key], k)
			if err := o.declareStored(m, k.parameters); err != nil {
				return nil, fmt.Errorf("%s: %w", k.name, err)
			}
		}
	}
	for _, key := range order {
		if err := o.declareLauncher(families[key]); err != nil {
			return nil, fmt.Errorf("%s: %w", families[key][0].name, err)
		}
	}
	return o, o.render()
}

// exported turns a name in snake case into one of Go's.
func exported(name string) (camel string) {
	for part := range strings.SplitSeq(strings.ToLower(name), "_") {
		if special, known := map[string]string{"dtype": "DType", "fft": "FFT", "nan": "NaN", "": ""}[part]; known {
			camel += special
		} else {
			camel += strings.ToUpper(part[:1]) + part[1:]
		}
	}
	return camel
}

func (o *output) declare(file, name, text string) {
	if o.declarations[file] == nil {
		o.declarations[file] = map[string]string{}
	}
	o.declarations[file][name] = text
}

// family is the same for kernels that start with the same word and take the same parameters, whatever those point to.
func (k kernel) family() string {
	parameters := slices.Clone(k.parameters)
	for i := range parameters {
		if parameters[i].pointer {
			parameters[i].base = ""
		}
	}
	first, _, _ := strings.Cut(k.name, "_")
	return fmt.Sprint(first, parameters)
}

// words splits a kernel's name, less the element type with which it may end.
func (k kernel) words() (words []string, dtype string) {
	words = strings.Split(k.name, "_")
	for t := array.DType(0); t.Valid(); t++ {
		if last := len(words) - 1; words[last] == t.String() {
			return words[:last], "array." + exported(t.String())
		}
	}
	return words, ""
}

// declareLauncher names a family by the words with which all its kernels start. The rest make a kernel's variant.
func (o *output) declareLauncher(family []kernel) error {
	m := family[0].module
	prefix, dtype := family[0].words()
	longest := 0
	for _, k := range family {
		words, _ := k.words()
		for longest = max(longest, len(words)); !slices.Equal(prefix, words[:min(len(prefix), len(words))]); {
			prefix = prefix[:len(prefix)-1]
		}
	}
	name := exported(strings.Join(prefix, "_"))
	if o.fields[name] != nil {
		return fmt.Errorf("kernels with other parameters are named %s too", name)
	}
	var selectors, cases, variants []string
	if o.fields[name] = []string{}; longest > len(prefix) {
		selectors, o.fields[name] = append(selectors, "Variant "+name+"Variant\n"), append(o.fields[name], "Variant")
	}
	if dtype != "" {
		selectors, o.fields[name] = append(selectors, "Type array.DType\n"), append(o.fields[name], "Type")
	}
	for _, k := range family {
		words, dtype := k.words()
		var tests []string
		if longest > len(prefix) {
			variant := exported(strings.Join(words, "_"))
			if tests = append(tests, "k.Variant == "+variant); !slices.Contains(variants, variant) {
				variants = append(variants, variant)
			}
		}
		if dtype != "" {
			tests = append(tests, "k.Type == "+dtype)
		}
		choice := fmt.Sprintf("e.choose(%q, %q, %d)\n", k.module.name, k.name, k.threads)
		if len(selectors) > 0 {
			choice = "case " + strings.Join(tests, " && ") + ":\n" + choice
		}
		cases = append(cases, choice)
	}
	choose := strings.Join(cases, "")
	if len(selectors) > 0 {
		choose = "switch {\n" + choose + "default:\nnoSuchKernel(k)\n}\n"
	}
	fields, packing, _, err := o.members(m, name, family[0].parameters, "e.next()\n")
	if len(variants) > 0 {
		o.declareEnum(m.name, name+"Variant", variants)
	}
	o.declare(m.name, name, fmt.Sprintf("// %[1]s launches the kernels %[2]s* of %[3]s.cu.\ntype %[1]s struct {\n%[4]s}\n\n"+
		"// Pack chooses the kernel, and adds its arguments.\nfunc (k %[1]s) Pack(e *Entry) {\n%[5]s}",
		name, strings.Join(prefix, "_"), m.name, strings.Join(selectors, "")+fields, choose+packing))
	return err
}

func (o *output) declareEnum(file, name string, members []string) {
	o.declare(file, name, fmt.Sprintf("type %[1]s int32\n\nconst (\n%[2]s %[1]s = iota\n%[3]s\n)",
		name, members[0], strings.Join(members[1:], "\n")))
}

// members returns the fields of a launcher or struct, the statements that pack them, and their strictest alignment.
func (o *output) members(m *module, owner string, variables []variable, before string) (fields, packing string, align int, err error) {
	for _, v := range variables {
		name := exported(v.name)
		value := "k." + name
		if v.length > 0 {
			value = "v"
		}
		goType, put, size, err := o.typeOf(m, v, value)
		if err != nil {
			return "", "", 0, err
		}
		if v.length > 0 {
			goType, put = fmt.Sprintf("[%d]%s", v.length, goType), fmt.Sprintf("for _, v := range k.%s {\n%s\n}", name, put)
		}
		fields, packing, align = fields+name+" "+goType+"\n", packing+before+put+"\n", max(align, size)
		if !slices.Contains(o.fields[owner], name) {
			o.fields[owner] = append(o.fields[owner], name)
		}
	}
	return fields, packing, align, nil
}

// typeOf returns a variable's type in Go, which it declares if need be, the statement that packs it, and its alignment.
func (o *output) typeOf(m *module, v variable, value string) (goType, put string, align int, err error) {
	if v.pointer {
		return "device.Buffer", "e.pointer(" + value + ")", 8, nil
	}
	if s, known := scalars[v.base]; known {
		return s.argument, "e." + s.put + "(" + value + ")", s.size, nil
	}
	if e, known := m.enums[v.base]; known {
		goType, err = o.declareEnumOf(v.base, e)
		return goType, "e.int32(int(" + value + "))", 4, err
	}
	s, known := m.structs[v.base]
	if !known || o.stored[v.base] {
		return "", "", 0, fmt.Errorf("%s is a %s, which cannot be passed by value", v.name, v.base)
	}
	fields, packing, align, err := o.members(m, v.base, s.fields, "")
	align = max(align, s.align)
	o.declare(s.file, v.base, fmt.Sprintf("// %[1]s is the struct of that name, as an argument.\ntype %[1]s struct {\n%[2]s}\n\n"+
		"func (k %[1]s) pack(e *Entry) {\ne.align(%[3]d)\n%[4]se.align(%[3]d)\n}", v.base, fields, align, packing))
	return v.base, value + ".pack(e)", align, err
}

// declareEnumOf takes the enum DType for Go's own, once it has checked that they agree.
func (o *output) declareEnumOf(name string, e enum) (goType string, err error) {
	var members []string
	for _, member := range e.members {
		if name == "DType" && array.DType(member.value).String() != strings.ToLower(member.name) {
			return "", fmt.Errorf("%s is not number %d in array.DType", member.name, member.value)
		}
		members = append(members, name+exported(member.name))
	}
	if name == "DType" {
		return "array.DType", nil
	}
	o.declareEnum(e.file, name, members)
	return name, nil
}

// declareStored mirrors the structs of numbers that some parameters, or their fields, point to.
func (o *output) declareStored(m *module, variables []variable) error {
	for _, v := range variables {
		s, isStruct := m.structs[v.base]
		if !isStruct {
			continue
		}
		if !v.pointer {
			if err := o.declareStored(m, s.fields); err != nil {
				return err
			}
			continue
		}
		fields, size := "", 0
		for _, field := range s.fields {
			number, known := scalars[field.base]
			if !known || field.pointer || field.length > 0 {
				return fmt.Errorf("%s lies in memory, so its fields must be single numbers", v.base)
			}
			fields, size = fields+exported(field.name)+" "+number.stored+"\n", array.RoundUp(size, number.size)+number.size
		}
		if s.align > 0 && size%s.align != 0 {
			return fmt.Errorf("the fields of %s must fill its alignment", v.base)
		}
		o.stored[v.base] = true
		o.declare(s.file, v.base, fmt.Sprintf("// %[1]s is the struct of that name, as it lies in memory.\ntype %[1]s struct {\n%[2]s}", v.base, fields))
	}
	return nil
}

func (o *output) render() error {
	for file, declarations := range o.declarations {
		var body, imports string
		for _, name := range slices.Sorted(maps.Keys(declarations)) {
			body += declarations[name] + "\n\n"
		}
		for _, used := range []string{"array", "device"} {
			if strings.Contains(body, " "+used+".") || strings.Contains(body, "]"+used+".") {
				imports += fmt.Sprintf("import \"cuferry/core/%s\"\n", used)
			}
		}
		text, err := format.Source([]byte("// Code generated by gen. DO NOT EDIT.\n\npackage cuda\n\n" + imports + "\n" + body))
		if err != nil {
			return fmt.Errorf("the Go for %s: %w", file, err)
		}
		o.files[file+ending] = text
	}
	return nil
}
