package tokens

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nlpodyssey/gotokenizers/models/bpemodel"
	"github.com/nlpodyssey/gotokenizers/vocabulary"
)

const space = `\t-\r\x{85}\pZ`

var (
	digit   = regexp.MustCompile(`\pN`)
	gptWord = regexp.MustCompile(`^(?:'(?:[stmd]|re|ve|ll)| ?\pL+| ?\pN+| ?[^` + space + `\pL\pN]+|[` + space + `]+)`)

	runeOf, byteOf = alphabet()
)

// alphabet gives the visible characters in which the vocabulary spells bytes.
func alphabet() (runeOf [256]rune, byteOf map[rune]byte) {
	byteOf = map[rune]byte{}
	spare := rune(256)
	for b := range rune(256) {
		runeOf[b] = b
		if b == ' ' || !unicode.IsPrint(b) {
			runeOf[b] = spare
			spare++
		}
		byteOf[runeOf[b]] = byte(b)
	}
	return runeOf, byteOf
}

// BPE is SmolLM2's tokenizer: GPT-2's byte-pair encoding, with each digit by itself.
type BPE struct {
	*file
	added  *regexp.Regexp
	pieces *bpemodel.BPEModel
}

// NewBPE reads the content of a tokenizer.json.
func NewBPE(data []byte) (*BPE, error) {
	f, err := parse(data, "BPE")
	if err != nil {
		return nil, err
	}
	terms, merges, ids := vocabulary.NewVocabulary(), bpemodel.NewMergeMap(), f.Model.Vocab
	for _, term := range f.terms {
		terms.AddTerm(term)
	}
	for rank, merge := range f.Model.Merges {
		left, right, _ := strings.Cut(merge, " ")
		if err := f.require(left, right, left+right); err != nil {
			return nil, err
		}
		merges.Set(ids[left], ids[right], bpemodel.MergeValue{Rank: rank, ID: ids[left+right]})
	}
	return &BPE{f, regexp.MustCompile(f.special), bpemodel.New(terms, merges, 0, 0, "", "", "", false)}, nil
}

// Encode returns the tokens of text.
func (b *BPE) Encode(text string) ([]int64, error) {
	var ids []int64
	for part, isSpecial := range cut(text, b.added) {
		if isSpecial {
			ids = append(ids, int64(b.Model.Vocab[part]))
			continue
		}
		for _, word := range gptWords(part) {
			var spelling []rune
			for _, c := range []byte(word) {
				spelling = append(spelling, runeOf[c])
			}
			pieces, err := b.pieces.Tokenize(string(spelling))
			if err != nil {
				return nil, err
			}
			for _, piece := range pieces {
				ids = append(ids, int64(piece.ID))
			}
		}
	}
	return ids, nil
}

func gptWords(text string) (words []string) {
	for rest := range cut(text, digit) {
		for rest != "" {
			word := gptWord.FindString(rest)
			// The last of several spaces goes with what follows them.
			if last, size := utf8.DecodeLastRuneInString(word); unicode.IsSpace(last) && size < len(word) && word != rest {
				word = word[:len(word)-size]
			}
			words, rest = append(words, word), rest[len(word):]
		}
	}
	return words
}

// Bytes returns what a token stands for, which may be only part of a character.
// A token outside the vocabulary stands for nothing.
func (b *BPE) Bytes(id int64) (text []byte) {
	if id < 0 || id >= int64(len(b.terms)) {
		return nil
	}
	for _, r := range b.terms[id] {
		text = append(text, byteOf[r])
	}
	return text
}
