package image

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cuferry/core/array"
)

const (
	cudaMachine = elf.Machine(190)
	entryFlag   = 0x10 // in a symbol's "other" field: it is a kernel
	infoSection = elf.SHT_LOPROC
)

func (m *Image) readCubin(code string) error {
	// Until CUDA 13 the header's version is the compiler's, which Go's reader would refuse.
	const versionAt, current = 20, "\x01\x00\x00\x00"
	if len(code) < versionAt+len(current) {
		return errOutside
	}
	file, err := elf.NewFile(strings.NewReader(code[:versionAt] + current + code[versionAt+len(current):]))
	switch {
	case err != nil:
		return fmt.Errorf("its tables cannot be read (%w)", err)
	case file.Machine != cudaMachine || file.Class != elf.ELFCLASS64 || file.Data != elf.ELFDATA2LSB:
		return fmt.Errorf("it is a file for %v, not for a GPU", file.Machine)
	}
	if err := checkExtents(code, file); err != nil {
		return err
	}
	symbols, err := file.Symbols()
	if err != nil {
		return fmt.Errorf("its symbols cannot be read (%w)", err)
	}
	parameters := map[string][]Parameter{}
	for _, s := range file.Sections {
		switch s.Type {
		case elf.SHT_REL, elf.SHT_RELA: //nolint:misspell // ELF's name
			err = checkRelocations(code[s.Offset:][:s.FileSize], s, file, len(symbols))
		case infoSection:
			parameters[strings.TrimPrefix(s.Name, ".nv.info.")], err = cubinParameters(code[s.Offset:][:s.FileSize])
		}
		if err != nil {
			return err
		}
	}
	for _, symbol := range symbols {
		if int(symbol.Section) >= len(file.Sections) && symbol.Section < elf.SHN_LORESERVE {
			return errors.New("a symbol is in no section")
		}
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && symbol.Other&entryFlag != 0 {
			m.add(symbol.Name, parameters[symbol.Name])
		}
	}
	return nil
}

func checkExtents(code string, file *elf.File) error {
	for _, p := range file.Progs {
		if !within(code, p.Off, p.Filesz) {
			return errOutside
		}
	}
	for _, s := range file.Sections {
		// NVIDIA's own types of section for memory on the GPU have a size but no contents.
		empty := s.Type == elf.SHT_NOBITS || s.Type > infoSection &&
			slices.ContainsFunc([]string{".nv.shared", ".nv.local", ".nv.global"}, func(kind string) bool {
				return strings.Contains(s.Name, kind)
			})
		if !empty && !within(code, s.Offset, s.FileSize) {
			return errOutside
		}
		if int(s.Link) >= len(file.Sections) || s.Flags&elf.SHF_COMPRESSED != 0 {
			return errors.New("a section's header is not a cubin's")
		}
	}
	return nil
}

func checkRelocations(table string, s *elf.Section, file *elf.File, symbols int) error {
	const offsetAt, symbolAt, leastBytes = 0, 12, 16
	if s.Entsize < leastBytes || int(s.Info) >= len(file.Sections) {
		return errors.New("a table of relocations is not a cubin's")
	}
	for ; uint64(len(table)) >= s.Entsize; table = table[s.Entsize:] {
		if number(table, symbolAt, 4) > uint64(symbols) || number(table, offsetAt, 8) > file.Sections[s.Info].Size {
			return errors.New("a relocation points outside it")
		}
	}
	return nil
}

// cubinParameters reads a kernel's attributes: each is a format, a kind, two bytes of value or length, and
// in the sized format that many more.
func cubinParameters(info string) (parameters []Parameter, err error) {
	const headerBytes, sizedFormat = 4, 4
	const parameterKind, parameterBytes, ordinalAt, sizeAt, sizeShift = 0x17, 12, 4, 8, 18
	sizes := map[int]array.Bytes{}
	for len(info) >= headerBytes {
		format, kind, length := info[0], info[1], number(info, 2, 2)
		if info = info[headerBytes:]; format != sizedFormat {
			continue
		}
		if !within(info, 0, length) {
			return nil, errOutside
		}
		if kind == parameterKind && length == parameterBytes {
			sizes[int(number(info, ordinalAt, 2))] = array.Bytes(number(info, sizeAt, 4) >> sizeShift)
		}
		info = info[length:]
	}
	for ordinal := range len(sizes) {
		if sizes[ordinal] == 0 {
			return nil, errors.New("a kernel's parameter has no size")
		}
		parameters = append(parameters, Parameter{Bytes: sizes[ordinal]})
	}
	return parameters, nil
}
