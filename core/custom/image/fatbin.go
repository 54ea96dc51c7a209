package image

import (
	"errors"
	"strings"
)

// A fatbin is a header and its members, each a header and a payload. These are offsets in the headers.
const (
	fatHeaderSizeAt, fatPayloadSizeAt, fatLeastHeader = 6, 8, 16

	memberHeaderSizeAt, memberPackedSizeAt, memberFlagsAt, memberLeastHeader = 4, 16, 40, 64

	ptxMember, cubinMember = 1, 2
	compressedFlags        = 0xf000
)

func (m *Image) readFatbin(code string) error {
	if len(code) < fatLeastHeader {
		return errOutside
	}
	members, _, err := payload(code, number(code, fatHeaderSizeAt, 2), fatLeastHeader)
	if err == nil && members == "" {
		return errors.New("it holds no code")
	}
	for err == nil && members != "" {
		members, err = m.readMember(members)
	}
	return err
}

// readMember reads the first of some members, and returns the rest.
func (m *Image) readMember(members string) (string, error) {
	if len(members) < memberLeastHeader {
		return "", errOutside
	}
	code, rest, err := payload(members, number(members, memberHeaderSizeAt, 4), memberLeastHeader)
	kind := number(members, 0, 2)
	switch {
	case err != nil:
	case number(members, memberPackedSizeAt, 4) > uint64(len(code)):
		err = errOutside
	case number(members, memberFlagsAt, 8)&compressedFlags != 0 || (kind != ptxMember && kind != cubinMember):
		m.Partial = true
	case kind == cubinMember:
		err = m.readCubin(code)
	case !isPTX(code):
		err = errors.New("a part that should be PTX is not")
	default:
		err = m.readPTX(strings.TrimRight(code, "\x00"))
	}
	return rest, err
}

// payload returns what follows a header, and what follows that. Both kinds of header give its size in one place.
func payload(code string, headerBytes, leastHeader uint64) (inside, rest string, err error) {
	bytes := number(code, fatPayloadSizeAt, 8)
	if headerBytes < leastHeader || !within(code, headerBytes, bytes) {
		return "", "", errOutside
	}
	return code[headerBytes:][:bytes], code[headerBytes+bytes:], nil
}
