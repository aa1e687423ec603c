package syntax

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// MaxNesting is how deep regions, attributes and types may lie within each other.
const MaxNesting = 200

// source is a file, and what has been defined in it.
type source struct {
	path        string
	text        string
	linesBefore int // the text, in its file
	lineStarts  []int
	grammar     Grammar
	aliases     map[string]*alias // by name, with the # or !
	definitions map[string]int    // where aliases are, once one is used before that
	blobs       map[string]*blob  // of dense_resource
	sparseBytes int
}

// span is a stretch of a file, left to be read later.
type span struct {
	*source
	start, end int
}

func (s span) String() string { return s.text[s.start:s.end] }

func (s span) parser() *Parser { return &Parser{source: s.source, pos: s.start, end: s.end} }

// Parser is a position in a file. Its methods skip spaces and comments before
// they read, and on a syntax error unwind to [graph.Catch].
type Parser struct {
	*source
	pos, end  int
	depth     int
	aliasUses int
}

// Loc returns the location of the next token.
func (p *Parser) Loc() graph.Loc {
	if p.skipSpace(); p.lineStarts == nil { // a binary file
		return graph.Loc{File: p.path}
	}
	line, _ := slices.BinarySearch(p.lineStarts, p.pos+1)
	return graph.Loc{File: p.path, Line: p.linesBefore + line, Col: p.pos - p.lineStarts[line-1] + 1}
}

// Failf gives up with an error at the next token.
func (p *Parser) Failf(format string, args ...any) {
	panic(&graph.Error{Loc: p.Loc(), Err: fmt.Errorf(format, args...)})
}

func (p *Parser) failAt(pos int, format string, args ...any) {
	p.pos = pos
	p.Failf(format, args...)
}

func (p *Parser) unexpected(want string) {
	if p.skipSpace(); p.pos == len(p.text) {
		p.Failf("expected %s, found the end of the file", want)
	}
	found := p.text[p.pos:]
	if end := strings.IndexAny(found, " \t\r\n"); end > 0 {
		found = found[:end]
	}
	p.Failf("expected %s, found %.30q", want, found)
}

// nest counts a level of nesting, and returns the function that ends it.
func (p *Parser) nest() func() {
	if p.depth++; p.depth > MaxNesting {
		p.Failf("nesting is deeper than the limit of %d", MaxNesting)
	}
	return func() { p.depth-- }
}

func (p *Parser) rest() string { return p.text[p.pos:p.end] }

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }
func inWord(c byte) bool   { return isLetter(c) || isDigit(c) || c == '$' || c == '.' }
func inName(c byte) bool   { return inWord(c) || c == '-' }
func isSpace(c byte) bool  { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// take reads characters of a class, without skipping spaces.
func (p *Parser) take(class func(byte) bool) string {
	start := p.pos
	for p.pos < p.end && class(p.text[p.pos]) {
		p.pos++
	}
	return p.text[start:p.pos]
}

func (p *Parser) skipSpace() {
	for p.take(isSpace); strings.HasPrefix(p.rest(), "//"); p.take(isSpace) {
		p.take(func(c byte) bool { return c != '\n' })
	}
}

// peek returns the next token's first character, or 0 at the end.
func (p *Parser) peek() byte {
	if p.atEnd() {
		return 0
	}
	return p.text[p.pos]
}

func (p *Parser) atEnd() bool {
	p.skipSpace()
	return p.pos == p.end
}

// At reports whether the punctuation or the whole word comes next.
func (p *Parser) At(token string) bool {
	p.skipSpace()
	after, found := strings.CutPrefix(p.rest(), token)
	return found && (after == "" || !inWord(after[0]) || !inWord(token[len(token)-1]))
}

// Accept reads the tokens if they all come next.
func (p *Parser) Accept(tokens ...string) bool {
	start := p.pos
	for _, token := range tokens {
		if !p.At(token) {
			p.pos = start
			return false
		}
		p.pos += len(token)
	}
	return true
}

// Expect reads tokens that must come next.
func (p *Parser) Expect(tokens ...string) {
	for _, token := range tokens {
		if !p.Accept(token) {
			p.unexpected(strconv.Quote(token))
		}
	}
}

// List reads items that commas separate, if any, and the token that closes them.
func (p *Parser) List(closing string, item func()) {
	if p.Accept(closing) {
		return
	}
	for item(); p.Accept(","); {
		item()
	}
	p.Expect(closing)
}

// Word reads a bare identifier.
func (p *Parser) Word() string {
	if !isLetter(p.peek()) {
		p.unexpected("a name")
	}
	return strings.Clone(p.take(inWord))
}

// name reads what follows a sigil such as %.
func (p *Parser) name(sigil string) string {
	p.Expect(sigil)
	name := p.take(inName)
	if name == "" {
		p.unexpected("a name after " + sigil)
	}
	return strings.Clone(name)
}

func (p *Parser) count() int {
	p.skipSpace()
	start := p.pos
	n, err := strconv.Atoi(p.take(isDigit))
	if err != nil {
		p.pos = start
		p.unexpected("a whole number that is not too large")
	}
	return n
}

// rawString reads a string literal, and returns what is between its quotes.
func (p *Parser) rawString() span {
	p.Expect(`"`)
	start := p.pos
	// Weights are long strings without escapes, and a search for one byte is the fastest.
	if text, _, closed := strings.Cut(p.rest(), `"`); closed && !strings.Contains(text, `\`) && !strings.Contains(text, "\n") {
		p.pos += len(text) + 1
		return span{p.source, start, p.pos - 1}
	}
	for {
		i := strings.IndexAny(p.rest(), "\"\\\n")
		if i < 0 || p.text[p.pos+i] == '\n' {
			p.failAt(start-1, "the string does not end")
		}
		if p.pos += i + 1; p.text[p.pos-1] == '"' {
			return span{p.source, start, p.pos - 1}
		}
		p.pos = min(p.pos+1, p.end)
	}
}

func (p *Parser) quoted() string {
	raw := p.rawString()
	var text strings.Builder
	for rest := raw.String(); ; {
		plain, escape, found := strings.Cut(rest, `\`)
		if text.WriteString(plain); !found {
			return text.String()
		}
		if i := strings.IndexByte(`"\nt`, escape[0]); i >= 0 {
			text.WriteByte("\"\\\n\t"[i])
			rest = escape[1:]
			continue
		}
		code, err := strconv.ParseUint(escape[:min(2, len(escape))], 16, 8)
		if err != nil || len(escape) < 2 {
			p.failAt(raw.end-len(escape)-1, "unknown escape in a string")
		}
		text.WriteByte(byte(code))
		rest = escape[2:]
	}
}

func (p *Parser) wordOrQuoted() string {
	if p.At(`"`) {
		return p.quoted()
	}
	return p.Word()
}

// enclosed passes over a pair of brackets, and returns what is between them.
func (p *Parser) enclosed(open, closing string) span {
	p.Expect(open)
	start := p.pos
	for depth := 1; depth > 0; {
		switch c := p.peek(); {
		case p.pos == p.end:
			p.failAt(start-1, "%q is not closed", open)
		case c == '"':
			p.rawString()
		case inWord(c):
			p.take(inWord)
		case p.Accept("->"), p.Accept("<="), depth > 1 && p.Accept(">="):
		default:
			if p.pos++; strings.IndexByte("([{<", c) >= 0 {
				depth++
			} else if strings.IndexByte(")]}>", c) >= 0 {
				depth--
			}
		}
	}
	p.pos--
	end := p.pos
	p.Expect(closing)
	return span{p.source, start, end}
}
