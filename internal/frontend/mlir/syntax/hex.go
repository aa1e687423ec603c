package syntax

import (
	"encoding/binary"
	"strings"
)

// hexBytes decodes what follows 0x and some digits to skip.
func (s span) hexBytes(skip int) []byte {
	digits, valid := strings.CutPrefix(s.String(), "0x")
	if valid && len(digits) >= skip && len(digits)%2 == 0 {
		data := make([]byte, (len(digits)-skip)/2)
		if decodeHex(data, digits[skip:]) {
			return data
		}
	}
	s.parser().Failf("expected 0x and pairs of hexadecimal digits")
	return nil
}

// decodeHex takes eight digits at a time, which is some times faster than package hex.
func decodeHex(data []byte, digits string) (valid bool) {
	var faults uint64
	for ; len(digits) >= 8 && len(data) >= 4; data, digits = data[4:], digits[8:] {
		word, fault := hexWord(binary.LittleEndian.Uint64([]byte(digits[:8])))
		binary.LittleEndian.PutUint32(data, word)
		faults |= fault
	}
	last := []byte("00000000")
	copy(last, digits)
	word, fault := hexWord(binary.LittleEndian.Uint64(last))
	copy(data, binary.LittleEndian.AppendUint32(nil, word))
	return (faults|fault)&(0x80*eachByte) == 0
}

const eachByte = 0x0101010101010101

// hexWord returns the bytes that eight characters spell. In fault, the top bit of any that is no digit is set.
// Adding 0x80 - n to a character sets that bit if it is at least n.
func hexWord(text uint64) (word uint32, fault uint64) {
	lower := text | 0x20*eachByte
	isLetter := (lower + (0x80-'a')*eachByte) &^ (lower + (0x80-'g')*eachByte)
	fault = text | ^(isLetter | (text+(0x80-'0')*eachByte)&^(text+(0x80-':')*eachByte))
	text = (text&(0x0f*eachByte) + text>>6&eachByte*9) * 0x1001 >> 8 & 0x00ff00ff00ff00ff
	text = (text | text>>8) & 0x0000ffff0000ffff
	return uint32(text | text>>16), fault
}
