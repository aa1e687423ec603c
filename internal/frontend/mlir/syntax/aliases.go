package syntax

import "strings"

// maxAliasUses bounds how many aliases one expands to. Each could otherwise double the last.
const maxAliasUses = 1 << 16

// alias is what a name such as #map or !row stands for.
type alias struct {
	value Attr
	uses  int // of aliases within it, at any depth
}

// defineAlias reads "#name = attribute" or "!name = type".
func (p *Parser) defineAlias() *alias {
	sigil, start := p.rest()[:1], p.pos
	p.pos++
	name := sigil + p.take(inName)
	p.Expect("=")
	a, before := &alias{}, p.aliasUses
	if sigil == "!" {
		a.value = p.Type()
	} else {
		a.value = p.Attr()
	}
	if a.uses = p.aliasUses - before; a.uses > maxAliasUses {
		p.failAt(start, "the alias %.60q expands to more than the limit of %d others", name, maxAliasUses)
	}
	p.aliases[name] = a
	return a
}

// dialectName reads the name of a dialect's type or attribute, and returns what it stands for if it is an alias.
func (p *Parser) dialectName(sigil string, name *string) Attr {
	start := p.pos
	p.Expect(sigil)
	p.Word()
	*name = p.text[start:p.pos]
	if strings.HasPrefix(p.rest(), "<") {
		return nil
	}
	a := p.aliases[*name]
	if a == nil && strings.Contains(*name, ".") {
		return nil
	}
	if a == nil {
		a = p.laterAlias(*name, start)
	}
	p.aliasUses += 1 + a.uses
	return a.value
}

// laterAlias reads a definition that starts a line further on.
func (p *Parser) laterAlias(name string, use int) *alias {
	if p.definitions == nil {
		p.definitions = map[string]int{}
		for _, start := range p.lineStarts {
			if line := (span{p.source, start, len(p.text)}).parser(); line.pos < line.end && strings.IndexByte("#!", p.text[start]) >= 0 {
				line.pos++
				line.take(inName)
				p.definitions[p.text[start:line.pos]] = start
			}
		}
	}
	start, found := p.definitions[name]
	if !found {
		p.failAt(use, "the alias %.60q is not defined", name)
	}
	delete(p.definitions, name) // so that one which holds itself is not defined
	return (&Parser{source: p.source, pos: start, end: len(p.text), depth: p.depth}).defineAlias()
}
